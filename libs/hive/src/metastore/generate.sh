#!/bin/sh
# Writes generated/ from metastore.thrift. Needs the Thrift compiler (Debian: thrift-compiler 0.17).
set -eu
cd "$(dirname "$0")"
mkdir -p generated
thrift --gen js:node,ts,es6 -out generated metastore.thrift
