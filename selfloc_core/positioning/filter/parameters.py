"""The constants that the filter's fixes depend on. A model file stores them, so changing one here alters no model."""

from typing import Annotated, NamedTuple

from msgspec import Meta

Probability = Annotated[float, Meta(ge=1e-6, le=0.999)]
Positive = Annotated[float, Meta(ge=1e-3, le=100)]
Speed = Annotated[float, Meta(ge=0.01, le=10)]
Rate = Annotated[float, Meta(ge=0, le=2)]
LogLikelihood = Annotated[float, Meta(ge=-100, le=0)]


class Weights(NamedTuple):
    """The exponent of each model's likelihood. Channels are not independent, so these lie below one."""

    ranges: float = 0.75
    rssi: float = 0.3
    detection: float = 0.3
    network: float = 0.2  # it learned from the map, so it repeats much of what the map says
    wifi_scan: float = 0.5


class Parameters(NamedTuple):
    # Measurement models
    degrees_of_freedom: Positive = 4.0  # of Student's t, whose heavy tails tolerate an outlier
    range_skew: Probability = 0.2  # ranges err long more often than short
    body_shift_sd_db: Positive = 1.0  # hands and bodies attenuate all APs alike,
    phone_shift_sd_db: Positive = 8.0  # and another make of phone may shift them much more
    network_typical: LogLikelihood = -2.0  # what the network gives the true cell, on average
    network_poor: LogLikelihood = -6.0
    # Matching a Wi-Fi scan
    cosine_power: Positive = 10.0
    norm_power: Positive = 4.0  # a knot that expects much of every radio would match too many scans
    scatter_power: Positive = 2.0
    shift_share: Probability = 0.8  # of a common shift in strength, that is put down to the phone
    prior_scatter_db: Positive = 11.2
    noise_db: Positive = 2.2
    match_tail: Positive = 10.0  # differences in score beyond this count only by their logarithm
    min_rescored: LogLikelihood = -11.0  # the true knot scores at least this for 99 % of scans
    floor_memory: Probability = 0.7  # the share of the radios' votes for floors that outlasts a scan
    floor_margin: Positive = 0.1  # the lead in votes that overrules the posterior's floor
    # The range offset
    offset_if_known: Probability = 0.02  # for a phone that took part in the survey
    offset_if_new: Probability = 0.7
    offset_if_unnamed: Probability = 0.08  # where the survey's phones had no names
    offset_sd_m: Positive = 2.0
    offset_min_sd_m: Positive = 0.15
    offset_correlation_s: Positive = 2.0  # of walking: nearer positions share their error, which looks like an offset
    # The motion model
    slow_m_per_s: Speed = 0.9
    fast_m_per_s: Speed = 1.25
    running_m_per_s: Speed = 2.8
    resting_share: Probability = 0.08
    running_share: Probability = 0.02
    resting_m2_per_s: Positive = 0.02  # diffusion, which follows a trolley
    veer_per_s: Rate = 0.25  # to each neighbouring heading
    turn_per_s: Rate = 0.08  # to any heading and walking speed
    turn_at_wall_per_s: Rate = 1.0
    stop_per_s: Rate = 0.03
    start_per_s: Rate = 0.1
    reset_per_s: Rate = 0.01  # to any gait
    jump_per_s: Probability = 1e-3  # to any cell, which lets the belief recover from a wrong track
    # Steps
    heading_bias_sd_deg: Positive = 9.0
    stride_sd: Probability = 0.06
    bias_drift_per_s: Rate = 0.02
    steps_m2_per_m: Rate = 0.15  # diffusion
    wall_survival_per_m: Probability = 0.03  # of the belief that steps push straight against a wall
    wrong_heading_odds: Positive = 0.1
    wrong_heading_change_per_s: Rate = 0.03
    useless_steps_odds: Positive = 0.002
    max_reckoning_s: Positive = 40.0  # steps bridge a gap this long; Android throttles Wi-Fi scans to one in 30 s
    # The trend of the radios' strengths along the steps
    trend_per_m: Rate = 0.7  # log-likelihood, per metre walked and per unit of the cosine
    max_trend_m: Positive = 3.6  # a longer walk between two scans counts as no more than this
    trend_noise_db: Positive = 12.0
    radio_height_m: Positive = 3.0
    # A stationary phone. It has moved when most of its ranges have changed by one of these lengths.
    moved_m: Positive = 0.2  # a little above the noise of a range
    moved_once_settled_m: Positive = 0.5
    moved_untimed_m: Positive = 1.5
    settling_s: Positive = 0.5
    settled_prior_power: Probability = 0.25  # the last positions before a halt were this one, so they count less
    max_start_lag_s: Positive = 0.6  # for how long a phone may have been moving before its ranges show it
    range_quantile: Probability = 0.25  # a blocked path only adds range, but the lowest of a few scans is noisy
    # Scans closer together than this share most of their error, so each counts as a part of one.
    range_correlation_s: Positive = 0.3
    wifi_correlation_s: Positive = 8.0
    stepping_correlation_s: Positive = 32.0  # longer, since steps keep the shape of the track
    first_share: Probability = 0.5  # of a Wi-Fi scan that starts a track with steps
    latest_share: Probability = 0.5  # of the rest, that the latest Wi-Fi scan gets for its own fix; without steps, all
    doubtful_heading: Probability = 0.25  # it also gets all once the heading is this likely to be wrong
    lost_track: Positive = 7.0  # a scan that favours another place by more than this log-likelihood counts for more
    # Smoothing. Each Wi-Fi scan counts as it did live, unless steps with a sound heading hold the track together.
    sound_heading: Probability = 0.15  # at most this likely to be wrong, on average over the scans nearby
    backward_power: Probability = 0.5  # with no such steps, since the later scans share that one's error
    # The fix
    min_block_log_odds: LogLikelihood = -11.0  # against the likeliest block; the cells of the rest are skipped
    radius_per_error: Positive = 1.85  # for a Gaussian belief it is 1.7 in the open, and 2.1 along a corridor
    # Being off the site
    typical_misfit: Positive = 1.0  # per reading; a little above its mean under Student's t
    outlier_misfit: Positive = 4.0  # one outlier is no sign of being off the site
    max_misfit: Positive = 4.0
    min_match: Probability = 0.03
    outside_odds: Positive = 0.05
    off_site_smoothing: Probability = 0.25  # one odd scan of a walk does not lose the phone
