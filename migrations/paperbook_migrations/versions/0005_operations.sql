ALTER TABLE matters ADD legal_hold boolean NOT NULL DEFAULT false;
ALTER TABLE bundles
    ADD legal_hold boolean NOT NULL DEFAULT false,
    ADD unfinished_since timestamptz NOT NULL DEFAULT now();  -- means nothing while it is finished

-- A deleted bundle whose files are looked for again: the delete may have been cut short, or a job may still be writing.
CREATE TABLE erasures (
    firm_id uuid NOT NULL,
    bundle_id uuid PRIMARY KEY,
    deleted_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now() + interval '10 seconds'
);

ALTER TABLE credentials
    DROP CONSTRAINT known_kind,
    ADD CONSTRAINT known_kind CHECK (kind IN ('session', 'token', 'link', 'clerk')),
    DROP CONSTRAINT only_the_first_link_is_nobodys,
    ADD CONSTRAINT sessions_and_tokens_are_someones CHECK (person_id IS NOT NULL OR kind IN ('link', 'clerk'));

-- An isolated clerk is a worker whose heartbeat comes over HTTP. Its lease is its hold on a job.
ALTER TABLE workers ADD clerk_token uuid;

-- Signs the URLs that isolated clerks put their drops to.
CREATE TABLE signing_key (
    only_one boolean PRIMARY KEY DEFAULT true CHECK (only_one),
    secret bytea NOT NULL
);
INSERT INTO signing_key (secret) VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));
