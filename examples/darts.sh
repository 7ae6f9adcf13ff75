#!/bin/sh
# darts.sh SEED THROWS: prints how many darts at a square hit its circle, and how many were thrown.
awk -v seed="$1" -v throws="$2" 'BEGIN {
  srand(seed)
  for (i = 0; i < throws; i++) hits += (rand() ^ 2 + rand() ^ 2 < 1)
  print hits, throws
}'
