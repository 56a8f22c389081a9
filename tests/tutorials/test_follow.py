"""The tutorials themselves are followed by .ci/run. These hold the follower to failing when it should."""

import pytest
from tutorials.follow import PAGES, Command, Mismatch, first_missing, follow, steps

PAGE = """Save this as `say.py`:

```python
import sys
input("Turn it. Then press Enter.\\n")
print("Accuracy 50.0 % of 12 cycles")
sys.exit(0)
```

Change `say.py`:

```diff
-sys.exit(0)
+sys.exit(3)
```

```console
$ python say.py    # exits with 3
Accuracy 52.5 % of …
```
"""


def test_a_true_page_is_followed_to_its_end(capsys):
    follow(PAGE)
    assert "$ python say.py" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("true", "false", "complaint"),
    [
        ("exits with 3", "", "exit code 3"),
        ("52.5", "92.5", "did not print"),
        ("-sys.exit(0)", "-sys.exit(1)", "does not hold"),
        ("Save this as `say.py`:", "Like this:", "No file is named"),
        ("exits with 3\nAccuracy", "kill it here\nNever", "ended"),
    ],
)
def test_a_false_page_is_caught(true, false, complaint):
    with pytest.raises(Mismatch, match=complaint):
        follow(PAGE.replace(true, false))


def test_lines_must_come_whole_and_in_order_with_exact_counts():
    assert first_missing(["a  1", "… b"], "a 1\nnoise\nc b") is None
    assert first_missing(["b", "a"], "a\nb") == "a"
    assert first_missing(["12 cycles"], "13 cycles\n112 cycles") == "12 cycles"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_tutorial_has_commands_and_says_what_they_print(page):
    commands = [step for step in steps(page.read_text(encoding="utf-8")) if isinstance(step, Command)]
    assert sum(bool(command.shown) for command in commands) >= 2
