import pytest

from paperbook import app
from paperbook.errors import ConfigError
from support import pdfs
from support.plugins import Provider

LEG = '[[models.chain]]\nalias = "{}"\nbase_url = "http://127.0.0.1:1/v1"\nmodel = "m"\n'
OWN_INDEX = """
class ThePlugin(api.Plugin):
    "Files a plain list."
    class Settings(api.Settings):
        heading: str
    @api.hookimpl
    async def on_settle(self, settle):
        if settle.bundle.members:
            text = " ".join([self.settings.heading, *(row.title for row in settle.bundle.members)])
            await settle.file("index", await settle.store(text.encode()), fingerprint=text, rebuildable=True)
"""


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ('[plugins]\ndisabled = ["style_gide"]', "unknown plugin 'style_gide'. Did you mean 'style_guide'?"),
        ('[plugins]\ndisable = ["style_guide"]', "Did you mean 'disabled'?"),
        ("[plugins.index_render]", "Did you mean 'index_renderer'?"),
        ('[plugins.style_guide]\ntxt = "x"', "unknown key 'plugins.style_guide.txt'. Did you mean 'text'?"),
        ('[plugins.style_guide]\ntext = "x"\nfile = "y"', "text or file, not both"),
        ('[plugins.style_guide]\nfile = "absent.md"', "absent.md: No such file"),
        ("[workers]", "Did you mean 'worker'?"),
        ("[worker]\nclerk = 3", "Did you mean 'clerks'?"),
        ("[worker]\nclerks = 0", "worker.clerks: Input should be greater than or equal to 1"),
        ('[[models.chain]]\naliass = "a"', "Did you mean 'alias'?"),
        ('[[models.chain]]\nalias = "a"\nkind = "ofline"', "Did you mean 'offline'?"),
        ('[[models.chain]]\nalias = "a"', "needs a base_url and a model"),
        ('[[models.chain]]\nalias = "a"\nbase_url = "localhost:8080"', "it must look like http://"),
        (LEG.format("a") + "context_tokens = 4096", "no room for a document"),
        (LEG.format("a") + "extra_body = { stream = true }", "cannot set 'stream'"),
        ("[models]\nleg_timeout = 90\n" + "".join(map(LEG.format, "abc")), "3 × 90 s is more than 240 s"),
        ('[[models.chain]]\nalias = "offline"\n' + LEG.format("a"), "only be the last leg"),
        ("[worker", "not valid TOML"),
    ],
)
def test_a_fault_in_the_config_is_named(tmp_path, config, said):
    (tmp_path / "config.toml").write_text(config)
    with pytest.raises(ConfigError) as fault:
        app.set_up(tmp_path / "config.toml")
    assert said in str(fault.value)


def test_a_fault_stops_the_command_before_anything_starts(alone):
    alone.configure('[plugins]\ndisabled = ["d18context"]')
    assert "Did you mean 'd18_context'?" in alone("worker", exits=2).stderr
    assert not alone.home.exists()


def test_two_context_providers_are_one_too_many():
    with pytest.raises(ConfigError, match="d18_context and other"):
        app.set_up(None, {"other": Provider("x")})


@pytest.mark.parametrize(("name", "disabled"), [("own_index", ["index_renderer"]), ("index_renderer", [])])
def test_another_packages_plugin_replaces_the_index(paperbook, tmp_path, name, disabled):
    paperbook.install("firm_tools", name, OWN_INDEX)
    paperbook.configure(f'[plugins]\ndisabled = {disabled}\n[plugins.{name}]\nheading = "Ours:"')
    listed = {plugin["name"]: plugin for plugin in paperbook.json("plugins")}
    assert listed[name].pop("about") == "Files a plain list."
    assert listed[name] == {"name": name, "enabled": True, "package": "firm_tools", "hooks": ["on_settle"]}
    paperbook("ingest", pdfs.filing(tmp_path / "bundle.pdf", 1), "--out", "out")
    assert (tmp_path / "out/Index.pdf").read_text() == "Ours: Writ Petition of Asha Rao"


def test_a_broken_plugin_is_named_and_can_be_turned_off(alone):
    alone.fork = False
    alone.install("firm_tools", "broken", "import no_such_module")
    assert "Plugin broken from firm_tools cannot start" in alone("plugins", exits=2).stderr
    alone.configure('[plugins]\ndisabled = ["broken"]')
    assert ["broken", "disabled", "firm_tools"] in [line.split() for line in alone("plugins").stdout.splitlines()]
