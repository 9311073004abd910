import pytest

import bayes_wear as bw


@pytest.fixture
def read_text(tmp_path):
    def read(text, name="labels.csv", **keywords):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return bw.read(path, **keywords)

    return read


@pytest.fixture(scope="session")
def offered():
    """The keywords of each reading that a refusal offers, evaluated as a user would paste them."""

    def readings(error):
        lines = str(error).splitlines()[1:]
        return [eval(f"dict({line.split(': ', 1)[1]})") for line in lines]

    return readings
