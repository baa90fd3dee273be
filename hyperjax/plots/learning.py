"""Learning curves."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyperjax.plots.compared import draw_curves
from hyperjax.plots.style import BLUE, GREY, legend, panels, shown, tidy

_WINDOW = 100


def draw_learning(left: Axes, right: Axes, reward: xr.DataArray, best_range: xr.DataArray) -> None:
    episodes = np.arange(1, reward.size + 1)
    left.plot(episodes, reward, color=GREY, linewidth=0.4, label="each episode")
    left.plot(episodes, _running_mean(reward), color=BLUE, label=f"mean of {_WINDOW}")
    _leave_out_strays(left, reward)
    tidy(left, "episode", "reward")
    unit, label = shown(best_range)
    rounds = np.arange(best_range.size) * reward.size / max(best_range.size, 1)
    right.plot(rounds, best_range / unit, color=BLUE)
    tidy(right, "episode", label)


def plot_rewards(rewards: Mapping[str, xr.DataArray]) -> Figure:
    """A panel for each array, which runs along networks and then episodes."""
    figure, plots = panels(len(rewards), 2)
    for axes, (title, reward) in zip(plots, rewards.items(), strict=True):
        (names, episodes), means = reward.dims, _running_mean(reward).where(reward.notnull())
        draw_curves(axes, dict(zip(reward[names].values, means, strict=True)), str(episodes))
        _leave_out_strays(axes, means)
        axes.set(title=title, ylabel=f"mean reward of {_WINDOW} episodes")
    legend(figure)
    return figure


def _running_mean(reward: xr.DataArray) -> xr.DataArray:
    return reward.rolling({reward.dims[-1]: min(_WINDOW, reward.shape[-1])}, min_periods=1).mean()


def _leave_out_strays(axes: Axes, reward: xr.DataArray) -> None:
    """The few episodes that stray far outside the limits would flatten the rest."""
    low, high = float(reward.quantile(0.03)), float(reward.max())
    axes.set_ylim(low, high + 0.1 * (high - low) + 1e-9)
