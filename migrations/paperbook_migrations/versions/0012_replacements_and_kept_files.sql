-- A bundle that is a new version of another in its matter.
CREATE TABLE replacements (
    firm_id uuid NOT NULL,
    bundle_id uuid PRIMARY KEY,
    old_id uuid NOT NULL CONSTRAINT one_replacement_per_bundle UNIQUE,
    matches jsonb,  -- the pages that are in both; null until they have been compared
    in_force boolean NOT NULL DEFAULT false,  -- the old bundle stays current until the new one has members
    not_carried_over text[] NOT NULL DEFAULT '{}',
    CONSTRAINT a_bundle_replaces_another CHECK (bundle_id <> old_id),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE,
    FOREIGN KEY (old_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);

-- A file that a plugin made, such as a paper book. It is stored under the first of its sources.
CREATE TABLE kept_files (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    sources uuid[] NOT NULL,  -- it is erased with any of these bundles
    file_key text NOT NULL,
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);
CREATE INDEX kept_files_of_bundle ON kept_files (bundle_id);
CREATE INDEX kept_files_by_source ON kept_files USING gin (sources);
