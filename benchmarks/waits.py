"""How long users wait for whole commands on two cores, with an empty cache and a warm one."""

from benchmarks.timing import empty_cache, in_a_process, shown

_EXIT_STATUSES = {
    "--help": 0,
    "simulate cruise --set altitud_m=25000": 2,
    "simulate cruise": 0,
    "simulate glide": 0,
    "optimize shuttle --mesh 20x4": 0,
    "optimize cruise": 0,
}


def run(seed):
    for command, status in _EXIT_STATUSES.items():
        yield wait_for(command, 3, status)


def wait_for(command, rounds, exit_status=0):
    with empty_cache() as folder:
        arguments = ("hyperjax", *command.split())
        first, *later = (
            in_a_process(*arguments, cores=2, folder=folder, exit_status=exit_status).seconds
            for _ in range(1 + rounds)
        )
    return {"command": command, "empty cache": shown(first), "warm cache": shown(min(later))}
