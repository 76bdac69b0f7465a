-- Scanned pages that a carve has handed to a job. The row and the job commit together.
CREATE TABLE page_ranges (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    run_id uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    first_pass boolean NOT NULL,  -- only the heads and feet are read, for the provisional index
    first_page integer NOT NULL,
    numbers integer[] NOT NULL,
    begun_at timestamptz,
    done_at timestamptz,
    crashes integer NOT NULL DEFAULT 0,  -- how many of its pages crashed or hung the PDF library
    found jsonb,  -- a first pass's pages, until the index is made from them
    PRIMARY KEY (run_id, first_pass, first_page),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX page_ranges_of_bundle ON page_ranges (bundle_id);
CREATE INDEX page_ranges_to_do ON page_ranges (run_id, first_pass) WHERE done_at IS NULL;

ALTER TABLE runs ADD preview jsonb;  -- of a carve

-- What a plugin has worked out from a bundle. It holds only while the fingerprint is the bundle's.
CREATE TABLE remembered (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    name text NOT NULL,
    fingerprint text NOT NULL,
    result text NOT NULL,
    PRIMARY KEY (bundle_id, name),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);
