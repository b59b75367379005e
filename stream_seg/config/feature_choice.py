"""The features that can be asked for, and the ways to ask: a name, a function, or a weighted mix of them."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stream_seg.errors import SettingsError, suggestion

# A user's own feature takes a block of 512 float32 samples, and returns a number or a vector.
FeatureFunction = Callable[[Any], Any]
Feature = str | FeatureFunction
FeatureChoice = Feature | Mapping[str, float] | Mapping[FeatureFunction, float] | Mapping[Feature, float]


class Description(NamedTuple):
    unit: str
    meaning: str


# The units hold for the default settings. Each name is `SS_FEATURE_<NAME>` in the kernels.
FEATURES = {
    "mean": Description("amplitude", "mean of the samples"),
    "variance": Description("amplitude²", "variance of the samples"),
    "standard_deviation": Description("amplitude", "standard deviation of the samples"),
    "average_deviation": Description("amplitude", "mean distance of the samples from their mean"),
    "skewness": Description("ratio", "skewness of the samples"),
    "kurtosis": Description("ratio", "excess kurtosis of the samples"),
    "rms": Description("amplitude", "root mean square of the samples"),
    "nonzero_count": Description("samples", "samples that are not zero"),
    "zcr": Description("per sample", "zero crossing rate"),
    "f0": Description("Hz", "fundamental frequency; 0 where unpitched"),
    "centroid": Description("Hz", "the spectrum's centre of mass"),
    "spectral_variance": Description("Hz²", "variance about the centroid"),
    "spectral_standard_deviation": Description("Hz", "standard deviation about the centroid"),
    "spectral_average_deviation": Description("Hz", "mean distance from the centroid"),
    "spectral_skewness": Description("ratio", "skewness about the centroid"),
    "spectral_kurtosis": Description("ratio", "excess kurtosis about the centroid"),
    "spread": Description("Hz", "bandwidth about the centroid"),
    "slope": Description("1/Hz", "least-squares slope of the spectrum, over its sum"),
    "rolloff": Description("Hz", "frequency below which 85 % of the spectrum lies"),
    "irregularity_k": Description("magnitude", "distance from the smoothed spectrum"),
    "irregularity_j": Description("ratio", "squared steps between bins, over the energy"),
    "flatness": Description("0 to 1", "geometric over arithmetic mean; high for noise"),
    "tonality": Description("0 to 1", "flatness in dB over -60; high for tones"),
    "spectral_min": Description("magnitude", "the weakest bin"),
    "spectral_max": Description("magnitude", "the strongest bin"),
    "crest": Description("ratio", "the strongest bin over the mean"),
    "bark": Description("magnitude", "sums over Zwicker's critical bands"),
    "loudness": Description("relative", "sum of the Bark bands to the power 0.23"),
    "sharpness": Description("acum", "weighted centre of loudness over the Bark bands"),
    "mfcc": Description("dB", "mel-frequency cepstral coefficients"),
    "inharmonicity": Description("0 to 1", "distance of the peaks from multiples of f0"),
    "odd_even_ratio": Description("ratio", "odd harmonics over even ones"),
    "chroma": Description("0 to 1", "harmony: the pitch classes from C, 131 Hz to 2 kHz"),
    "bass_chroma": Description("0 to 1", "the pitch classes of the bass, 33 to 247 Hz"),
    "onset": Description("dB", "rhythm: the rise in level in four bands, from low to high"),
    "log_mel": Description("dBFS", "timbre: the level in mel-like bands"),
}

REFERENCE_SET = ("centroid", "spread", "rolloff", "flatness", "slope", "rms", "zcr", "mfcc")


def checked_feature(feature: object) -> Feature:
    """A function as it is, or a name in its own spelling: `Irregularity J` is `irregularity_j`."""
    if callable(feature):
        return feature
    if not isinstance(feature, str):
        raise SettingsError(f"a feature is a name or a function, not {feature!r}")
    name = "_".join(feature.lower().replace("-", " ").split())
    if name not in FEATURES:
        raise SettingsError(f"unknown feature {feature!r}; {suggestion(name, FEATURES)}")
    return name


def feature_weights(choice: FeatureChoice) -> dict[Feature, float]:
    """Each chosen feature with its weight. A mix may also be written as text: `mfcc=1,centroid=0.5`."""
    pairs: list[tuple[object, Any]]
    if isinstance(choice, str):
        terms = (term.partition("=") for term in choice.split(","))
        pairs = [(name.strip(), weight if equals else 1) for name, equals, weight in terms]
    else:
        pairs = list(choice.items()) if isinstance(choice, Mapping) else [(choice, 1)]
    weights: dict[Feature, float] = {}
    for given, weight in pairs:
        feature = checked_feature(given)
        if feature in weights:
            raise SettingsError(f"the feature {feature!r} is given twice; give it once")
        weights[feature] = _checked_weight(feature, weight)
    if not any(weights.values()):
        raise SettingsError("a mix needs at least one feature with a weight above 0, such as mfcc=1")
    return {feature: weight for feature, weight in weights.items() if weight}


def _checked_weight(feature: Feature, weight: Any) -> float:
    try:
        number = float(weight)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise SettingsError(f"the weight of {feature!r} must be a number from 0 up, not {weight!r}")
    return number
