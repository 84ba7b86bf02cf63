"""Real builds: running them, reading what they did, and tracing that back to CMake lines."""
