#!/bin/bash
# Stands in for the launcher of check and confirm. What it "records" lies in the current directory.
until [ "$1" = --output ]; do shift || exit 125; done
[ -z "${RACETAPE_PYTEST_JOURNAL:-}" ] || cp journal "$RACETAPE_PYTEST_JOURNAL"
cp -rT new.tape "$2"
