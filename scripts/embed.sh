#!/bin/sh
# Prints a C file that holds the given files, for src/base/embedded.h.
set -eu

echo '#include "base/embedded.h"'
number=0
for path in "$@"; do
    echo "static const unsigned char file_${number}[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    number=$((number + 1))
done

echo 'const struct embedded_file embedded_files[] = {'
number=0
for path in "$@"; do
    echo "{\"$(basename "$path")\", (const char *)file_${number}},"
    number=$((number + 1))
done
echo '};'
echo "const size_t embedded_file_count = ${number};"
