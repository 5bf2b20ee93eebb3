#!/bin/sh
# Stands in for a vendor's converter, which lacks the ops that are named, and does not say so.
# usage: picky.sh OP... MODEL FOLDER
lacking=""
while [ $# -gt 2 ]; do
  lacking="$lacking|$1"
  shift
done
# In a model's file, a quote and the length come before the name of each node's op.
if LC_ALL=C tr -c '"[:alnum:]' ' ' <"$1" | grep -Eq "\" (${lacking#|})( |\$)"; then
  echo "E1047: graph lowering failed" >&2
  exit 1
fi
