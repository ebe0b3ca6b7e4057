#!/bin/sh
# Connects about ten times a second with whatever the mounted Secret holds, which the
# kubelet refreshes late. It prints the login that it used, or how it failed.
while :; do
	(
		cd -P /secret/..data || exit 0
		if [ "$SERVICE" = database ]; then
			url=$(cat DATABASE_URL) || exit 0
			psql "$url" --no-align --tuples-only --command 'select session_user' || echo FAILED
		else
			url=$(cat REDIS_URL) || exit 0
			valkey-cli --no-auth-warning -u "$url" ping | grep -x PONG || echo FAILED
		fi
	) &
	sleep 0.1
	wait
done
