"""Models that run on this computer, served by llama.cpp in a child process."""
