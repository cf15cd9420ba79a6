"""For launchers that take a module: `torchrun -m golfswing_baselines train …`."""

from golfswing_baselines.cli.app import main

if __name__ == "__main__":
    main()
