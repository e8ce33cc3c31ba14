# Written by envpack.
/bin/sh -c 'echo "activate.csh: csh cannot locate a sourced file; put the bin folder of the environment first in path instead" >&2; exit 1'
