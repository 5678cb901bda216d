"""The test bed: Tarn, the real services around it, and clients for each."""
