SET ROLE NONE; SET search_path = pg_catalog;
DO $do$
DECLARE
  login text := current_setting('appenv.login');
  me pg_roles := (SELECT r FROM pg_roles r WHERE rolname = session_user);
  item record;
BEGIN
  FOR item IN SELECT name FROM unnest(ARRAY['appenv_owner', login]) name WHERE to_regrole(name) IS NULL LOOP
    EXECUTE format('CREATE ROLE %I', item.name);
    -- From 16 its maker administers a role already. Before, this outlasts an upgrade.
    EXECUTE format('GRANT %I TO SESSION_USER %s', item.name,
      CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'WITH ADMIN OPTION' END);
  END LOOP;
  EXECUTE format('ALTER ROLE appenv_owner %s %s', CASE WHEN me.rolcreatedb THEN 'CREATEDB' END, CASE WHEN me.rolcreaterole THEN 'CREATEROLE' END);
  IF NOT pg_has_role(login, 'appenv_owner', 'MEMBER') THEN
    EXECUTE format('GRANT appenv_owner TO %I', login);
  END IF;

  -- The group gets the owner's rights, such as the cloud's role for administrators.
  FOR item IN SELECT DISTINCT roleid::regrole AS name FROM pg_auth_members WHERE member = me.oid
      AND pg_has_role(roleid, 'USAGE') AND NOT pg_has_role('appenv_owner', roleid, 'MEMBER') AND NOT pg_has_role(roleid, 'appenv_owner', 'MEMBER') LOOP
    BEGIN
      EXECUTE format('GRANT %s TO appenv_owner', item.name);
    EXCEPTION WHEN insufficient_privilege THEN
      RAISE WARNING 'may not grant % to appenv_owner', item.name;
    END;
  END LOOP;
  EXECUTE format('GRANT ALL ON DATABASE %I TO appenv_owner', current_database());
  FOR item IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND has_schema_privilege(oid, 'CREATE') AND NOT has_schema_privilege('appenv_owner', oid, 'CREATE') LOOP
    EXECUTE format('GRANT ALL ON SCHEMA %I TO appenv_owner', item.nspname);
  END LOOP;
  FOR item IN SELECT * FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclrole = me.oid AND grantee <> me.oid AND defaclobjtype IN ('r', 'S', 'f', 'T', 'n') LOOP
    EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE appenv_owner %s GRANT %s ON %s TO %s',
      'IN SCHEMA ' || nullif(item.defaclnamespace, 0)::regnamespace, item.privilege_type,
      '{"r": "TABLES", "S": "SEQUENCES", "f": "FUNCTIONS", "T": "TYPES", "n": "SCHEMAS"}'::json ->> item.defaclobjtype::text,
      coalesce(nullif(item.grantee, 0)::regrole::text, 'PUBLIC'));
  END LOOP;

  -- What applications still make as the owner must be the group's too, and "$user" will mean the group.
  EXECUTE format('ALTER ROLE SESSION_USER IN DATABASE %I SET role = appenv_owner', current_database());
  IF to_regnamespace(quote_ident(session_user)) IS NOT NULL THEN
    PERFORM set_config('search_path', replace(reset_val, '"$user"', quote_ident(session_user)), true) FROM pg_settings WHERE name = 'search_path';
    EXECUTE format('ALTER ROLE SESSION_USER IN DATABASE %I SET search_path FROM CURRENT', current_database());
    SET LOCAL search_path = pg_catalog;
  END IF;
  EXECUTE format('ALTER ROLE %I LOGIN PASSWORD %L', login, current_setting('appenv.verifier'));

  -- Applications queue behind a lock that is waited for, so it gives way soon.
  SET LOCAL lock_timeout = '200ms';
  FOR attempt IN 1..60 LOOP
    BEGIN
      REASSIGN OWNED BY SESSION_USER TO appenv_owner;
      RETURN;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      PERFORM pg_sleep(1);
    END;
  END LOOP;
  RAISE 'long transactions keep the tables from being handed to appenv_owner';
END
$do$
