#!/bin/sh
# Cloudera Manager sources this before it starts a service. Python sets the other variables itself.
export CDH_PYTHON="${CDH_PYTHON:-$PARCELS_ROOT/$PARCEL_DIRNAME/bin/python}"
