from sandcert.engine.catalogue import catalogue
from sandcert.engine.requirement import PROFILES
from sandcert.fixtures.faults import faults


def test_the_faults_of_all_profiles_load_together_and_every_witness_is_one():
    known = {name for profile in PROFILES for name in faults(profile)}  # a name that is used twice raises
    assert {name for each in catalogue() for name in each.witnesses} <= known
