#!/bin/sh
# Few images have curl, which the wrapper needs. This runs first, in the site's image, and lends the job that one's
# curl with all its libraries, so that it depends on nothing in the job's image.
set -eu

tools=/crema/scratch/tools
curl=$(command -v curl) || { echo "lrms.image has no curl" >&2 && exit 1; }
mkdir -p "$tools/lib"
cp -L "$curl" "$tools/lib/curl"

loader=''
# A curl that is linked statically has no libraries.
for file in $(ldd "$curl" 2>/dev/null || true); do
  case $file in /*) cp -Lf "$file" "$tools/lib/" ;; *) continue ;; esac
  case $file in */ld-* | */ld64.*) loader="$tools/lib/${file##*/} --library-path $tools/lib" ;; esac
done
printf '%s\n' '#!/bin/sh' "exec $loader $tools/lib/curl \"\$@\"" >"$tools/curl"
chmod 755 "$tools/curl"
