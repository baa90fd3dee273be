"""Learning curves."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from hyperjax.plots.style import BLUE, GREY, shown, tidy

_WINDOW = 100


def draw_learning(left: Axes, right: Axes, reward: xr.DataArray, best_range: xr.DataArray) -> None:
    episodes = np.arange(1, reward.size + 1)
    mean = reward.rolling(episode=min(_WINDOW, reward.size), min_periods=1).mean()
    left.plot(episodes, reward, color=GREY, linewidth=0.4, label="each episode")
    left.plot(episodes, mean, color=BLUE, label=f"mean of {_WINDOW}")
    # The few episodes that stray far outside the limits would flatten the rest.
    left.set_ylim(
        bottom=float(reward.quantile(0.03)),
        top=float(reward.max() + 0.1 * abs(reward.max()) + 1e-9),
    )
    tidy(left, "episode", "reward")
    unit, label = shown(best_range)
    rounds = np.arange(best_range.size) * reward.size / max(best_range.size, 1)
    right.plot(rounds, best_range / unit, color=BLUE)
    tidy(right, "episode", label)
