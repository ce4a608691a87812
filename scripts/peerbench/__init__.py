"""The parts of peers.py, which times gpuelem's cases in other libraries."""
