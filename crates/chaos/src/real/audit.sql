-- Notes who commits each write, and whose sessions hold the lease at that moment.
CREATE TABLE chaos_audit (writer TEXT NOT NULL, leader TEXT NOT NULL);

CREATE FUNCTION chaos_audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO chaos_audit SELECT current_setting('application_name'), sessions FROM lease;
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER chaos_audit AFTER INSERT OR UPDATE OR DELETE ON tasks
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION chaos_audit();
CREATE CONSTRAINT TRIGGER chaos_audit AFTER INSERT OR UPDATE OR DELETE ON log_entries
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION chaos_audit();
