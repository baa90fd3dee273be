from hyperjax.cli.main import app

app(prog_name="hyperjax")
