"""`python -m massgen_core` is the `massgen` command."""

from massgen_core.cli.main import main

main()
