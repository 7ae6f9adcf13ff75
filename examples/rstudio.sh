#!/bin/sh
# RStudio Server as an ordinary user: all that it writes goes to the job's folder.
set -e
export HOME="$PWD"
state=$PWD/.rserver
mkdir -p "$state/data" "$state/database"
printf 'provider=sqlite\ndirectory=%s\n' "$state/database" >"$state/database.conf"

# rserver gives this the user's name, and the password on standard input.
cat >"$state/check" <<'CHECK'
#!/bin/sh
IFS= read -r password
[ "$1" = "$(id -un)" ] && [ -n "$password" ] && [ "$password" = "$CREMA_SERVICE_SECRET" ]
CHECK
chmod u+x "$state/check"

echo "Sign in as $(id -un)"
PATH=$PATH:/usr/lib/rstudio-server/bin
exec rserver --server-daemonize=0 --server-user="$(id -un)" --www-port="$CREMA_SERVICE_PORT" \
  --auth-none=0 --auth-pam-helper-path="$state/check" --auth-minimum-user-id=0 \
  --server-data-dir="$state/data" --server-pid-file="$state/pid" \
  --secure-cookie-key-file="$state/cookie-key" --database-config-file="$state/database.conf"
