#!/bin/sh
# The unit tests on the GPU. Skipped where there is none.
exec tests/unit gpu
