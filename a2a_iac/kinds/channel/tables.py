from a2a_iac.engine.tables import PLAIN, WEAK, Parent, Table, plain, to

METADATA = "sn_aia_skill_metadata"
SKILL = "sys_gen_ai_skill"
SKILL_CONFIG = "sys_gen_ai_skill_config"
ASSISTANT = "sys_cs_context_profile"
ASSISTANT_SKILL = "sys_cs_context_profile_skill"
PROMOTED_SKILL = "sys_cs_context_profile_promoted_skill"
SKILL_FLAGS = {"active": "true", "visible": "true", "discoverable": "true", "use_knowledge_graph": "false"}
"""As in the skill config of a real agent that shows in both assistants."""


def tables(offered: str) -> tuple[Table, ...]:
    """For channels that offer the records of the table `offered`."""
    of_skill = {"skill_id": to(SKILL)}
    return (
        Table(
            METADATA,
            plain("name", "description", "internal_name", "document_table") | {"document_id": to(offered)},
            Parent("document_id"),
        ),
        Table(
            SKILL,
            plain("skill_table", "skill_name", "skill_description") | {"skill_document": to(METADATA)},
            Parent("skill_document"),
        ),
        Table(
            ASSISTANT_SKILL, of_skill | {"context_profile": to(ASSISTANT)}, Parent("skill_id", exclusive=True)
        ),
        Table(
            PROMOTED_SKILL,
            of_skill | {"context_profile": PLAIN},
            Parent("skill_id"),
            owner="others",
            optional=True,
        ),
        Table(
            SKILL_CONFIG,
            of_skill | dict.fromkeys(("hint", *SKILL_FLAGS), WEAK),
            Parent("skill_id"),
            optional=True,
        ),
        Table(ASSISTANT, plain("name"), owner="others"),
    )
