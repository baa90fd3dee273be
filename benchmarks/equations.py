"""The built-in vehicles written again by hand, as scalar code that shares nothing with hyperjax.

SciPy runs these functions as plain Python, and numba compiles them. The tests use them too.
Every `rates` function writes the state's derivative into `out`.
"""

from math import cos, exp, log, radians, sin, sqrt

RADIUS, MU, G0 = 6371e3, 3.986004418e14, 9.80665
GAS, GEOPOTENTIAL_RADIUS = 8314.32 / 28.9644, 6356766.0
HEIGHTS = (0.0, 11e3, 20e3, 32e3, 47e3, 51e3, 71e3)
LAPSES = (-0.0065, 0.0, 0.001, 0.0028, 0.0, -0.0028, -0.002)
TEMPERATURES = (288.15, 216.65, 216.65, 228.65, 270.65, 270.65, 214.65)
COS_BANK, SIN_BANK = cos(radians(36)), sin(radians(36))


def log_pressure_ratio(layer, rise):
    if LAPSES[layer] == 0:
        return -G0 / GAS * rise / TEMPERATURES[layer]
    return -G0 / GAS / LAPSES[layer] * log(1 + LAPSES[layer] * rise / TEMPERATURES[layer])


LOG_PRESSURES = tuple(
    log(101325) + sum(log_pressure_ratio(i, HEIGHTS[i + 1] - HEIGHTS[i]) for i in range(layer))
    for layer in range(7)
)


def air(altitude):
    """Density, the speed of sound and its slope in altitude. Valid up to 86 km."""
    shrink = GEOPOTENTIAL_RADIUS / (GEOPOTENTIAL_RADIUS + altitude)
    height = altitude * shrink
    layer = 6
    while layer > 0 and height < HEIGHTS[layer]:
        layer -= 1
    rise = height - HEIGHTS[layer]
    temperature = TEMPERATURES[layer] + LAPSES[layer] * rise
    density = exp(LOG_PRESSURES[layer] + log_pressure_ratio(layer, rise)) / (GAS * temperature)
    sound = sqrt(1.4 * GAS * temperature)
    return density, sound, sound / (2 * temperature) * LAPSES[layer] * shrink * shrink


TERMINAL_SPEED = 7 * air(45e3)[1]
DRY_MASS = 1950.0


def cruise_rates(time, state, case, out):
    """State: mass, range. The trim starts from the last one, which it keeps in `case`."""
    lift_scale, drag_scale, mach = case[0], case[1], case[2]
    climb_rate, elapsed = case[5], time - case[3]
    altitude, deflection = case[4] + climb_rate * elapsed, case[6] + case[7] * elapsed
    mass = state[0]
    density, sound, sound_slope = air(altitude)
    speed, radius = mach * sound, RADIUS + altitude
    gravity = MU / (radius * radius)
    sin_path = climb_rate / speed
    cos_path = sqrt(1 - sin_path * sin_path)
    along = mass * (mach * sound_slope * climb_rate + gravity * sin_path)
    normal = mass * (gravity - speed * speed / radius) * cos_path

    force = 7 * density * speed * speed
    lift_force = force * lift_scale * sqrt(6 / mach)
    drag_force = force * drag_scale * sqrt(6 / mach)
    along += force * drag_scale * 0.003 * exp(0.2 * log(0.03426 * 6 / (density * mach)))

    # Thrust drops out of the two balances, which leaves Newton's method one unknown.
    alpha, ratio = case[8], case[9]
    for _ in range(30):
        sine, cosine = sin(alpha + deflection), cos(alpha + deflection)
        ahead = along + drag_force * (0.003532 + alpha * (0.03942 + 0.5945 * alpha))
        up = normal - lift_force * (0.01079 + 0.2293 * alpha)
        d_ahead, d_up = drag_force * (0.03942 + 1.189 * alpha), -lift_force * 0.2293
        slope = (d_ahead + up) * sine + (ahead - d_up) * cosine
        step = (ahead * sine - up * cosine) / slope
        alpha -= step
        if abs(step) < case[10]:
            break
    thrust = (ahead - step * d_ahead) * cosine + (up - step * d_up) * sine

    flow = 0.068 * density * speed * 0.3453 * (1 + alpha)
    wanted = thrust / (flow * 11500 * (1 + (altitude - 26000) / 1e5) * (1 - 0.1 * (mach - 6)))
    for _ in range(30):
        efficiency = 1 - 0.1 * (ratio - 0.65) ** 2
        step = (ratio * efficiency - wanted) / (efficiency - 0.2 * ratio * (ratio - 0.65))
        ratio -= step
        if abs(step) < case[10]:
            break
    case[8], case[9] = alpha, ratio
    out[0] = -ratio * flow
    out[1] = speed * cos_path * RADIUS / radius


def cruise_case(lift_scale, drag_scale, mach, tolerance):
    """`enter_segment` fills numbers 3 to 7. Then come the last trim and Newton's stopping step."""
    return [
        lift_scale,
        drag_scale,
        mach,
        0.0,
        0.0,
        0.0,
        0.0,
        0.0,
        0.07,
        0.85,
        0.3 * sqrt(tolerance),
    ]


def enter_segment(case, times, altitudes, deflections, segment):
    """Returns the time at which the segment ends."""
    last = segment == len(times) - 1
    following = segment if last else segment + 1
    end = 1e5 if last else times[following]
    case[3], case[4], case[6] = times[segment], altitudes[segment], deflections[segment]
    case[5] = (altitudes[following] - altitudes[segment]) / (end - times[segment])
    case[7] = (deflections[following] - deflections[segment]) / (end - times[segment])
    return end


def glide_case(lift_scale, drag_scale, alpha, wing_sweep):
    """An unpowered glide at a held attitude, with everything constant worked out once."""
    swept = (wing_sweep - radians(63)) / radians(15)
    return [lift_scale, drag_scale, sin(alpha), cos(alpha), swept, cos(wing_sweep) ** 2]


def glide_rates(time, state, case, out):
    """State: altitude, speed, path angle, heading, X, Y."""
    altitude, speed, path_angle, heading = state[0], state[1], state[2], state[3]
    sine, cosine, swept = case[2], case[3], case[4]
    density, sound, _ = air(altitude)
    mach, radius = speed / sound, RADIUS + altitude
    normal = (1 - 0.25 * swept) * ((0.3 + 3 / mach) * sine + 1.8 * sine * sine)
    axial = 0.009 * sqrt(mach / 15) * (1 - 0.1 * swept) + (0.01 + 0.25 / mach) * case[5]
    per_mass = density * speed * speed * (10 / 1500)
    lift = per_mass * case[0] * (normal * cosine - axial * sine)
    drag = per_mass * case[1] * (normal * sine + axial * cosine)
    gravity = MU / (radius * radius)
    sin_path, cos_path = sin(path_angle), cos(path_angle)
    over_ground = speed * cos_path * RADIUS / radius
    out[0] = speed * sin_path
    out[1] = -drag - gravity * sin_path
    out[2] = (lift * COS_BANK - (gravity - speed * speed / radius) * cos_path) / speed
    out[3] = lift * SIN_BANK / (speed * cos_path)
    out[4] = over_ground * cos(heading)
    out[5] = over_ground * sin(heading)
