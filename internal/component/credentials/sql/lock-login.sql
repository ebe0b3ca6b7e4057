SET ROLE NONE; SET search_path = pg_catalog;
DO $do$
BEGIN
  IF to_regrole(current_setting('appenv.other')) IS NOT NULL THEN
    EXECUTE format('ALTER ROLE %I NOLOGIN PASSWORD NULL', current_setting('appenv.other'));
  END IF;
END
$do$
