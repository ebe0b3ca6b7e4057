SET ROLE NONE; SET search_path = pg_catalog;
DO $do$
BEGIN
  -- A standby may not have heard yet, and would let them straight back in.
  WHILE EXISTS (SELECT FROM pg_roles WHERE rolname = current_setting('appenv.other') AND rolcanlogin) LOOP
    PERFORM pg_sleep(0.2);
  END LOOP;
  PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND (
    usename IN (current_setting('appenv.owner'), current_setting('appenv.other')) OR
    (usename = current_setting('appenv.login') AND backend_start < current_setting('appenv.since')::timestamptz));
END
$do$
