"""Tarn's tests. They reach the server only through stock MySQL clients."""
