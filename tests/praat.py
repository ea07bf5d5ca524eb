"""Praat's values at its standard settings, as an independent reference."""

from parselmouth.praat import call


def periodicity(sound):
    """Median f0, local jitter (%) and local shimmer (dB)."""
    pitch = sound.to_pitch_ac()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    limits = (0, 0, 1e-4, 0.02, 1.3)
    return (
        call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        100 * call(pulses, "Get jitter (local)", *limits),
        call([sound, pulses], "Get shimmer (local_dB)", *limits, 1.6),
    )


def hnr(sound):
    return call(call(sound, "To Harmonicity (ac)", 0.01, 75, 0.1, 4.5), "Get mean", 0, 0)


def cpps(sound):
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    settings = ("no", 0.02, 0.0005, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    return call(cepstrogram, "Get CPPS", *settings)
