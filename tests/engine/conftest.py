import pytest

from tests.support.rig import Rig


@pytest.fixture
async def rig(tmp_path):
    rig = Rig(tmp_path, tmp_path / "treadle.db")
    yield rig
    await rig.close()
