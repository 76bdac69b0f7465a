-- Every row belongs to a firm. Foreign keys include firm_id, so no row can point into another firm.

CREATE TABLE firms (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL
);

CREATE TABLE matters (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    firm_id uuid NOT NULL REFERENCES firms,
    name text NOT NULL,
    local_only boolean NOT NULL DEFAULT false,  -- its text never goes to an external leg
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT one_matter_per_name UNIQUE (firm_id, name),
    UNIQUE (id, firm_id)
);

WITH firm AS (INSERT INTO firms (name) VALUES ('Firm') RETURNING id)
INSERT INTO matters (firm_id, name) SELECT id, 'General' FROM firm;

CREATE TABLE bundles (
    id uuid PRIMARY KEY,
    firm_id uuid NOT NULL,
    matter_id uuid NOT NULL,
    name text NOT NULL,
    sha256 text NOT NULL,
    original_keys text[] NOT NULL,  -- one for each volume
    working_key text NOT NULL,  -- the original's, unless it had to be decrypted, repaired, joined or unpacked
    working_sha256 text NOT NULL,
    pages integer NOT NULL CONSTRAINT a_bundle_has_pages CHECK (pages > 0),
    parts jsonb NOT NULL,  -- for a portfolio, the name of each inner file by its first page
    urgent boolean NOT NULL DEFAULT false,
    note text,  -- counsel's, for the clerks
    warnings text[] NOT NULL,  -- what intake found, which whoever cites from the bundle should know
    state text NOT NULL DEFAULT 'queued'
        CONSTRAINT known_state CHECK (state IN ('queued', 'draft', 'final', 'failed', 'reverted')),
    generation integer,  -- the live one
    last_generation integer NOT NULL DEFAULT 0,  -- only ever rises, so that no number is used twice
    carve_run_id uuid,  -- the one run whose carve may become the next generation
    carved_by text,  -- of the live generation: a leg's alias, 'rules' or 'person'
    carve_warning text,
    failure text,
    waiting_on text,  -- a hold: the sweeper asks for another pass while this is set
    finished boolean NOT NULL DEFAULT false,  -- every step has settled, and nothing is held
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (id, firm_id),
    CONSTRAINT one_bundle_per_digest UNIQUE (matter_id, sha256),
    CONSTRAINT live_members_match_state CHECK ((generation IS NOT NULL) = (state IN ('draft', 'final'))),
    CONSTRAINT a_failure_has_a_reason CHECK ((failure IS NOT NULL) = (state = 'failed')),
    FOREIGN KEY (matter_id, firm_id) REFERENCES matters (id, firm_id)
);
CREATE INDEX bundles_held ON bundles (id) WHERE waiting_on IS NOT NULL;
CREATE INDEX bundles_unfinished ON bundles (id) WHERE NOT finished;

CREATE TABLE pages (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    number integer NOT NULL,
    source text NOT NULL  -- how its text was got
        CONSTRAINT known_source CHECK (source IN ('text_layer', 'ocr', 'both', 'illegible', 'no_language', 'failed')),
    text text NOT NULL,
    layout text NOT NULL,  -- JSON that SQL never looks into: a box for each line of text
    width integer NOT NULL,
    height integer NOT NULL,
    turns smallint NOT NULL,
    PRIMARY KEY (bundle_id, number),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);

-- The numbers that pages bear. They are known only once all pages are read, since neighbours vouch for them.
CREATE TABLE printed_numbers (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    page integer NOT NULL,
    text text NOT NULL,
    inferred boolean NOT NULL,
    PRIMARY KEY (bundle_id, page),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);

-- A member is live while its generation is the bundle's.
CREATE TABLE members (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    generation integer NOT NULL,
    ordinal integer NOT NULL,
    first_page integer NOT NULL,
    last_page integer NOT NULL,
    label text,
    carve_title text,
    why text NOT NULL,
    review_reason text,
    unreadable_pages integer[] NOT NULL,
    approved_name text,
    approved_date text,  -- '' where a person has said that it bears none
    file_key text NOT NULL,
    sha256 text NOT NULL,
    PRIMARY KEY (bundle_id, generation, ordinal),
    CONSTRAINT pages_run_forward CHECK (first_page BETWEEN 1 AND last_page),
    CONSTRAINT the_main_document_is_first CHECK ((ordinal = 0) = (first_page = 1)),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);

-- One reading of a member; or, with no member, one carve of the bundle.
CREATE TABLE runs (
    id uuid PRIMARY KEY,
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    generation integer,
    ordinal integer,
    context text CONSTRAINT known_context CHECK (context IN ('none', 'partial', 'full')),
    envelope jsonb,
    decided jsonb,  -- a model's carve, kept from its answer until the cut is done, so that it is paid for once
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT a_carve_or_a_reading CHECK (num_nulls(generation, ordinal, context, envelope) IN (0, 4)),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE,
    FOREIGN KEY (bundle_id, generation, ordinal) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX runs_of_member ON runs (bundle_id, generation, ordinal);

CREATE TABLE claims (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    generation integer NOT NULL,
    ordinal integer NOT NULL,
    run_id uuid NOT NULL UNIQUE REFERENCES runs ON DELETE CASCADE,
    CONSTRAINT one_claim_per_member PRIMARY KEY (bundle_id, generation, ordinal),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE,
    FOREIGN KEY (bundle_id, generation, ordinal) REFERENCES members ON DELETE CASCADE
);

-- A drop and its outcome. An applied drop of a current run is that step's result: there is no other copy.
CREATE TABLE drops (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    run_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    step text NOT NULL CONSTRAINT known_step CHECK (step IN ('carve', 'classify', 'card', 'segment')),
    key text NOT NULL,
    body jsonb NOT NULL,
    outcome text  -- null until a pass has seen it; a duplicate leaves no row
        CONSTRAINT known_outcome CHECK (outcome IN ('applied', 'recorded_only', 'refused', 'out_of_order_deferred')),
    settled boolean NOT NULL GENERATED ALWAYS AS (coalesce(outcome <> 'out_of_order_deferred', false)) STORED,
    reason text,
    -- What the index shows of an applied card, so that a pass need not open every card's body.
    title text,
    date text,
    read_by text,
    delivered_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT first_drop_stands PRIMARY KEY (run_id, step),
    CONSTRAINT a_refusal_has_a_reason CHECK ((reason IS NOT NULL) = (outcome IS NOT DISTINCT FROM 'refused')),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX drops_waiting ON drops (bundle_id) WHERE NOT settled;

-- A row here means that a settle job is queued and has not yet begun to read.
CREATE TABLE wakes (
    firm_id uuid NOT NULL,
    bundle_id uuid PRIMARY KEY,
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);

-- What plugins file, such as the index. It belongs to the bundle, and covers none of its pages.
CREATE TABLE derived_documents (
    id uuid PRIMARY KEY,
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    generation integer NOT NULL,
    plugin text NOT NULL,
    kind text NOT NULL,
    file_key text NOT NULL CONSTRAINT stored_under_derived CHECK (file_key LIKE 'derived/%'),
    sha256 text NOT NULL,
    fingerprint text NOT NULL,  -- of what it was drawn from
    rebuildable boolean NOT NULL,
    filed_at timestamptz NOT NULL DEFAULT now(),
    retired_at timestamptz,
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX derived_documents_of_bundle ON derived_documents (bundle_id);
CREATE UNIQUE INDEX one_live_document_of_a_kind ON derived_documents (bundle_id, plugin, kind)
    WHERE retired_at IS NULL;

-- The account: one row for each request that was sent to a model.
CREATE TABLE model_calls (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    run_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    leg text NOT NULL,
    step text NOT NULL,
    prompt_version text NOT NULL,
    outcome text NOT NULL,
    seconds real NOT NULL,
    input_tokens integer,  -- null where the server did not say
    cached_tokens integer,
    output_tokens integer,
    ended_at timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX model_calls_of_bundle ON model_calls (bundle_id);
CREATE INDEX model_calls_of_run ON model_calls (run_id);

-- The queue for a leg's slots, across all workers. Its first max_concurrency live tickets hold them.
CREATE TABLE leg_tickets (
    id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    leg text NOT NULL,
    expires_at timestamptz NOT NULL
);

-- Processes, not a firm's data. A stand-in is a command that works jobs only until its own bundles finish.
CREATE TABLE workers (
    id bigint PRIMARY KEY REFERENCES procrastinate_workers ON DELETE CASCADE,
    stand_in boolean NOT NULL,
    queues text[] NOT NULL,
    setup jsonb NOT NULL  -- its plugins and models, for another worker to compare with its own
);

-- What procrastinate does not keep of a job: why it last did not end well.
CREATE TABLE job_notes (
    job_id bigint PRIMARY KEY REFERENCES procrastinate_jobs ON DELETE CASCADE,
    bundle_id text,
    reason text NOT NULL,
    held boolean NOT NULL,  -- it waits for something to be mended, and spends no attempt
    deaths integer NOT NULL,  -- how many of its attempts ended with their worker
    noted_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX job_notes_held ON job_notes (bundle_id) WHERE held;
