SET ROLE NONE; SET search_path = pg_catalog;
DO $do$
DECLARE
  first text := current_setting('appenv.owner');
  acts_as text := current_setting('appenv.role');
  item record;
BEGIN
  SELECT c.oid::regclass AS name, privilege INTO item FROM pg_class c, unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) privilege
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't' AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
    AND has_table_privilege(first, c.oid, privilege) AND NOT has_table_privilege(acts_as, c.oid, privilege) LIMIT 1;
  IF FOUND THEN
    RAISE '% may % in %, and % may not; grant it', first, item.privilege, item.name, acts_as;
  END IF;

  FOR item IN SELECT split_part(setting, '=', 1) AS name, substr(setting, strpos(setting, '=') + 1) AS value FROM pg_db_role_setting, unnest(setconfig) setting
      WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = first) AND setting !~ '^role='
      AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) ORDER BY setdatabase LOOP
    BEGIN
      PERFORM set_config(item.name, item.value, true);
      EXECUTE format('ALTER ROLE SESSION_USER SET %I FROM CURRENT', item.name);
      SET LOCAL search_path = pg_catalog;
    EXCEPTION WHEN insufficient_privilege THEN
      RAISE WARNING 'may not take over the setting %', item.name;
    END;
  END LOOP;
  EXECUTE format('ALTER ROLE SESSION_USER SET role = %I', acts_as);
END
$do$
