-- The SQL itself is kept, so that a backup can make a plugin's tables again where the plugin is not installed.
CREATE TABLE plugin_steps (
    plugin text NOT NULL,
    step integer NOT NULL,
    statement text NOT NULL,
    PRIMARY KEY (plugin, step)
);
