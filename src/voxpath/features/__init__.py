"""Mathematics on waveforms."""
