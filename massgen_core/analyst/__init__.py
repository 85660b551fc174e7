"""Asks a model which positions and ideas the answers of one or several runs hold."""
