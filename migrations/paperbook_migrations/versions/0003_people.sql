ALTER TABLE firms ADD created_at timestamptz NOT NULL DEFAULT now(), ADD CONSTRAINT one_firm_per_name UNIQUE (name);

CREATE TABLE people (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    firm_id uuid NOT NULL REFERENCES firms,
    email text NOT NULL CONSTRAINT one_person_per_email UNIQUE,  -- in lower case
    name text NOT NULL,
    password_hash text,  -- null until they have followed their link
    admin boolean NOT NULL,
    disabled boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (id, firm_id)
);

-- Both keys hold the firm, so nobody can be made a member of another firm's matter.
CREATE TABLE memberships (
    firm_id uuid NOT NULL,
    person_id uuid NOT NULL,
    matter_id uuid NOT NULL,
    PRIMARY KEY (person_id, matter_id),
    FOREIGN KEY (person_id, firm_id) REFERENCES people (id, firm_id) ON DELETE CASCADE,
    FOREIGN KEY (matter_id, firm_id) REFERENCES matters (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX memberships_of_matter ON memberships (matter_id);

-- Only a secret's digest is kept. Revoking one is deleting its row.
CREATE TABLE credentials (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    firm_id uuid NOT NULL REFERENCES firms,
    person_id uuid,
    kind text NOT NULL CONSTRAINT known_kind CHECK (kind IN ('session', 'token', 'link')),
    digest bytea NOT NULL UNIQUE,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    used_at timestamptz,
    expires_at timestamptz,
    CONSTRAINT only_the_first_link_is_nobodys CHECK (person_id IS NOT NULL OR kind = 'link'),
    FOREIGN KEY (person_id, firm_id) REFERENCES people (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX credentials_of_person ON credentials (person_id);

-- Tries at a password that have not succeeded. What was typed for the email is hashed: it may be a password.
CREATE TABLE password_tries (
    account bytea NOT NULL,
    address text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);

-- It names bundles and matters by id alone, with no foreign key, so that it can outlive them and keep none of their text.
CREATE TABLE audit_log (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    firm_id uuid NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    who text NOT NULL,
    address text,
    action text NOT NULL,
    matter_id uuid,
    bundle_id uuid,
    detail text NOT NULL
);
CREATE INDEX audit_log_of_firm ON audit_log (firm_id, id);
CREATE INDEX audit_log_of_person ON audit_log (who, at);

CREATE FUNCTION refuse_to_rewrite() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE 'the audit log is append-only'; END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_to_rewrite();
