ALTER TABLE pages
    ADD hidden_text boolean NOT NULL DEFAULT false,  -- the file holds words that the page does not show
    ADD script text,  -- of a 'no_language' page; NULL there means Devanagari
    ADD poor_layer boolean NOT NULL DEFAULT false;  -- our OCR was read in place of the page's own text layer

CREATE INDEX pages_with_hidden_text ON pages (bundle_id, number) WHERE hidden_text;

-- A page's running headers and footers. They are known only once its neighbours are read.
CREATE TABLE running_lines (
    firm_id uuid NOT NULL,
    bundle_id uuid NOT NULL,
    number integer NOT NULL,
    running integer[] NOT NULL,  -- positions among the lines of the page's text, from 0
    PRIMARY KEY (bundle_id, number),
    FOREIGN KEY (bundle_id, firm_id) REFERENCES bundles (id, firm_id) ON DELETE CASCADE
);

ALTER TABLE drops ADD doubts jsonb;  -- of an applied card, as its row shows them
