"""What a rebuild must leave alone, even when it is asked to take edited entries."""

from studio import directory
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.survey.keepers import Keepers, Users
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import open_workspace
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.project.policy import Policy


def survey():
    context = Context.inside(LiveEditor())
    return Survey(open_workspace(context, None, Policy(context.project)))


def kept_because(clearance):
    return {obstacle.why for obstacle in clearance.kept.values()}


@directory
def test_a_consumer_that_no_warm_has_seen_is_never_cleared(studio):
    studio.warm("a", look="wood")
    studio.use_by_hand(studio.stage("b", look="wood"))
    clearance = Clearance(survey(), [studio.entry("a", "MaterialInstanceConstant").hash], even_if_edited=True)
    assert not clearance.consumers
    assert kept_because(clearance) == {"unknown"}


@directory
def test_an_entry_whose_file_belongs_to_another_hash_is_never_cleared(studio):
    studio.warm("a", "b")
    ours, theirs = studio.entry("a"), studio.entry("b")
    studio.editor.edit_asset(ours.path)
    studio.file_of(ours).write_bytes(studio.file_of(theirs).read_bytes())
    studio.editor.restart()
    clearance = Clearance(survey(), [ours.hash], even_if_edited=True)
    assert kept_because(clearance) == {"mismatched"}


@directory
def test_nothing_is_cleared_while_a_ledger_record_is_damaged(studio):
    studio.warm("a", "b")
    mesh = studio.entry("a")
    next(studio.root.glob("Saved/**/ledger/*/b*.json")).write_text("{")
    assert kept_because(Clearance(survey(), [mesh.hash], even_if_edited=True)) == {"a ledger record is damaged"}


@directory
def test_a_disposable_entry_needs_no_proof_but_stays_for_a_package_that_refers_to_it(studio):
    studio.use_by_hand(studio.stage("a"))
    (mesh,) = studio.cache.list(class_name="StaticMesh")
    assert list(Clearance(survey(), [mesh.hash], disposable=[mesh.hash]).consumers) == [mesh.hash]
    studio.editor.create_asset("/Game/Mine", uses=[mesh.path])
    assert kept_because(Clearance(survey(), [mesh.hash], disposable=[mesh.hash])) == {"referenced by /Game/Mine"}


@directory
def test_entries_that_refer_to_each_other_are_cleared_once_each(studio, mocker):
    studio.warm("a", "b")
    one, other = studio.entry("a").hash, studio.entry("b").hash
    mocker.patch.object(Keepers, "users_of", lambda self, hash: Users([other if hash == one else one]))
    assert list(Clearance(survey(), [one, other, "not an entry"]).consumers) == [other, one]
