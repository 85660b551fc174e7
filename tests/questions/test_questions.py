"""Questions come out the same however their file was saved, or the message says why they cannot."""

import io
import json
import subprocess
import sys
import zipfile
from collections import Counter
from datetime import date

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from massgen_core.config.limits import MAX_PROMPT_CHARS, MAX_QUESTIONS, MAX_UPLOAD_BYTES
from massgen_core.errors import InputError
from massgen_core.questions.columns import ColumnChoice, roles_of
from massgen_core.questions.sets import Question, load_questions, question_set, typed_questions
from massgen_core.questions.tables import read_table
from tests.support import documents
from tests.support.processes import ROOT, upstream

CLEAN = "question,answer\nTwo and two?,4\nCapital of Peru?,Lima\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
EXPECTED = [Question(text="Two and two?", key="4"), Question(text="Capital of Peru?", key="Lima")]


def read(content, name="set.csv"):
    table = read_table(content.encode() if isinstance(content, str) else content, name)
    return question_set(table, roles_of(table)).questions


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def keyed(keys, delimiter):
    return f"question{delimiter}answer\n" + "".join(f'Why?{delimiter}"{key}"\n' for key in keys)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",4", ",4.0"),
        CLEAN.replace("4\n", "4\n,\n\nquestion,answer\n"),
        CLEAN.replace("4\n", "4\nQuestion,ANSWER\n"),
        CLEAN.replace("4\n", '4\n\ufeff"question","answer"\n'),
        "Questions, answers\n\n" + CLEAN,
        CLEAN.replace("question,answer", " QUESTION , Correct Answer"),
        "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "Questions\nMade by,Ana\n\n" + CLEAN,
        CLEAN + "\nNote: checked twice.\nTotal,2\n",
        f"```csv\n{CLEAN}```\n",
        "id,answer,notes,question\n1,4,,Two and two?\n2,Lima,easy,Capital of Peru?",
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("top", ["", "question\n", "My quiz\n\nQuestions\n"])
def test_a_plain_list_keeps_every_question_and_its_commas(top):
    texts = ["If I have 3, and eat 1, how many remain?", "Write a poem", "Note: be brief. Name a colour."]
    assert [question.text for question in read(top + "\n".join(texts))] == texts


def test_quoted_newlines_and_a_last_question_without_a_key_are_kept():
    questions = read('question,answer\r\n"One\r\nTwo",3\r\nWrite a poem\r\n')
    assert questions == [Question(text="One\nTwo", key="3"), Question(text="Write a poem")]


def test_a_category_has_one_spelling():
    assert [q.category for q in read("question,category\nA?,Sums\nB?,sums")] == ["Sums", "Sums"]


@pytest.mark.parametrize(
    ("delimiter", "keys", "expected"),
    [
        (",", ["0", "007", "NA", "None", "null", "1,200", "$18.00", "#### 18", "3/4", "25%", "1.2.0"], None),
        (";", ["1,5", "1.200", "1,200", "1\u00a0250,5", "12,5%"], ["1.5", "1200", "1.200", "1250.5", "12.5%"]),
        (";", ["1.5", "1.200", "1,200"], None),
        ("\t", ["0,5", "1,5", "1 200"], ["0.5", "1.5", "1200"]),
    ],
)
def test_keys_keep_their_meaning(delimiter, keys, expected):
    assert [question.key for question in read(keyed(keys, delimiter))] == (expected or keys)


def test_a_workbook_is_read_from_the_sheet_that_has_the_questions():
    content = workbook(Empty=[], Notes=[["Questions"], ["Ask Ana."]], Set=[["Quiz"], [], *([None, *r] for r in ROWS)])
    assert read(content, "set.xlsx") == EXPECTED


def test_workbook_keys_read_as_they_are_shown():
    values = [18.0, 0.07, 7, date(2024, 3, 5), False, 0, 0.1 + 0.2]
    content = workbook({"B3": "0%", "B4": "000"}, Set=[ROWS[0], *(["Why?", value] for value in values)])
    assert [q.key for q in read(content, "set.xlsx")] == ["18", "7%", "007", "2024-03-05", "false", "0", "0.3"]


def test_a_formula_gives_its_saved_value():
    unsaved = workbook(Set=[ROWS[0], ["Two and two?", "=2+2"]])
    with pytest.raises(InputError, match="row 2: “answer” is a formula with no saved value"):
        read(unsaved, "set.xlsx")
    with zipfile.ZipFile(io.BytesIO(unsaved)) as source, zipfile.ZipFile(saved := io.BytesIO(), "w") as target:
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(b"<v />", b"<v></v>").replace(b"<v></v>", b"<v>4</v>"))
    assert read(saved.getvalue(), "set.xlsx") == EXPECTED[:1]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.json", '["Why?", "How?"]', [Question(text="Why?"), Question(text="How?")]),
        ("a.json", '{"about": "x", "examples": [{"input": "Why?", "target": 0}]}', [Question(text="Why?", key="0")]),
        ("a.jsonl", '{"question": "Why\\ud83d", "answer": false}\n\n', [Question(text="Why?", key="false")]),
        ("a.jsonl", '{"question": "Why?", "answer": null, "meta": {"a": 1}}', [Question(text="Why?")]),
        (
            "a.jsonl",
            '{"question_id": 1, "category": "art", "turns": ["Why?", "And?"], "reference": ["So."]}',
            [Question(text="Why?", category="art")],
        ),
    ],
)
def test_json_shapes(name, text, expected):
    assert read(text, name) == expected


@pytest.mark.parametrize("keys", [["A", "b"], ["red", "blue"], [0, 1], [1, 2]])
def test_choices_are_lettered_and_so_are_their_keys(keys):
    questions = read(
        json.dumps([{"question": "Pick", "choices": ["red", "blue"], "answer": k} for k in keys]), "a.json"
    )
    assert questions == [Question(text="Pick\n(A) red\n(B) blue", key=key) for key in ("(A)", "(B)")]


@pytest.mark.parametrize(
    "header", ["A,B,C,Answer", "Option A,Option B,Option C,label", "choice_1,choice_2,choice_3,key"]
)
def test_a_column_for_each_choice_reads_like_a_list_of_them(header):
    assert read(f"question,{header}\nPick,red,blue,7,b\nAgain,red,blue,,A\n", "a.csv") == [
        Question(text="Pick\n(A) red\n(B) blue\n(C) 7", key="(B)"),
        Question(text="Again\n(A) red\n(B) blue", key="(A)"),
    ]


def test_two_columns_named_by_letters_are_not_choices():
    assert read("question,a,b,answer\nAdd 2 and 3,2,3,5\n", "a.csv") == [Question(text="Add 2 and 3", key="5")]


REFUSED = [
    ("a.csv", "", "is empty"),
    ("a.csv", "question,answer\n", "has no questions"),
    ("a.csv", CLEAN + ",7\n", "line 4: the key “7” has no question"),
    ("a.csv", CLEAN.replace("Two", '"Two'), "line 2: a quote opens"),
    ("a.csv", CLEAN.replace("Two", '"Two') + '"Why?",1\n', "line 2: a quote opens"),
    ("a.csv", CLEAN + "Half of 3?,1,5\n", "line 4 has 3 cells"),
    ("a.csv", CLEAN + "\nAsk Ana for more\n", "line 5: .* could be a note"),
    ("a.csv", "My pub quiz\nWhy?\n", "line 1: .* could be a title or a question"),
    ("a.csv", "Are you ready?\n\nWhy?\nHow?", "line 1: .* could be a title or a question"),
    ("a.csv", "Two and two?,4\nAnother word for a question?,query\n", "line 1: there is no header"),
    ("a.csv", "Frage;Antwort\nWarum?;Darum\n", "columns are “Frage”, “Antwort”"),
    ("a.csv", "question,answer,answer\nWhy?,1,2\n", "the key could be in"),
    ("a.csv", keyed(["1.200"], ";"), "line 2: .* thousands separator"),
    ("a.csv", keyed(["2,3"], ","), "line 2: .* a decimal or a list"),
    ("a.csv", (CLEAN + "Café?,1").encode("cp1252"), "line 4: not UTF-8"),
    ("a.csv", "question\n" + "x" * (MAX_PROMPT_CHARS + 1), "line 2: .* the limit is 200,000"),
    ("a.xls", "x", "old Excel"),
    ("a.pdf", "x", "Save it as"),
    ("a.xlsx", b"\xd0\xcf\x11\xe0", "password-protected"),
    ("a.xlsx", workbook(Set=ROWS)[:-40], "damaged"),
    ("a.xlsx", workbook(Set=[]), "has no questions"),
    ("a.xlsx", workbook(One=ROWS, Two=ROWS), "“One”, “Two”"),
    ("a.xlsx", workbook(Set=[ROWS[0], ["Why?", "#DIV/0!"]]), "row 2: .*#DIV/0!"),
    ("a.jsonl", '"Why?"\n\n{"question": \n', "line 3: not valid JSON"),
    ("a.json", '["Why?",\n]', "line 2: .* Remove the comma"),
    ("a.json", "[" * 100_000, "nested too deeply"),
    ("a.json", '{"a": 1}', "one list of questions"),
    ("a.json", '[{"question": "Why?", "answer": ["a", "b"]}]', "item 1: .* list of 2"),
    ("a.json", '[{"question": "Pick", "options": ["x", "y"], "answer": 1}]', "from 0 or from 1"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[message for *_, message in REFUSED])
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(name, content, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        read(content, name)


def test_input_up_to_the_limits_loads_and_past_them_is_refused():
    assert len(read("question\n" + "x" * MAX_PROMPT_CHARS)[0].text) == MAX_PROMPT_CHARS
    assert len(read("Why?\n" * MAX_QUESTIONS)) == MAX_QUESTIONS
    with pytest.raises(InputError, match="100,000 questions"):
        read("Why?\n" * (MAX_QUESTIONS + 1))
    with pytest.raises(InputError, match="50 MB"):
        read(b"x" * (MAX_UPLOAD_BYTES + 1))


WHY, BLANK, NOTE = (f'<row><c t="s"><v>{index}</v></c></row>' for index in range(3))


def long_workbook(rows, hidden=False):
    """`rows` go below a title and a header, with their texts shared as Excel does. A hidden sheet has a shown one."""
    texts = "".join(f"<si><t>{text}</t></si>" for text in ("Why?", " ", "Note: checked twice."))
    changes = {
        "[Content_Types].xml": (
            "</Types>",
            f'<Override PartName="/texts.xml" ContentType="{SHARED_STRINGS}"/></Types>',
        ),
        "xl/worksheets/sheet1.xml": ("</sheetData>", f"{rows}</sheetData>"),
        "xl/workbook.xml": ('state="visible"', f'state="{"hidden" if hidden else "visible"}"'),
    }
    short = workbook(Long=[["Quiz"], ROWS[0]], Short=ROWS if hidden else [])
    with zipfile.ZipFile(io.BytesIO(short)) as source, zipfile.ZipFile(saved := io.BytesIO(), "w") as target:
        target.writestr("texts.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{texts}</sst>')
        for part in source.namelist():
            target.writestr(part, source.read(part).decode().replace(*changes.get(part, ("", "")), 1))
    return saved.getvalue()


@pytest.mark.parametrize("count", [MAX_QUESTIONS + 1, 2 * MAX_QUESTIONS])
def test_a_workbook_past_the_limit_is_refused(count):
    content = long_workbook(WHY * count)
    with pytest.raises(InputError, match="100,000 questions"):
        read(content, "set.xlsx")


def test_titles_notes_blank_cells_and_hidden_sheets_do_not_count_towards_the_limit():
    assert len(read(long_workbook(WHY * MAX_QUESTIONS + BLANK * 100 + NOTE), "set.xlsx")) == MAX_QUESTIONS
    assert read(long_workbook(WHY * 2 * MAX_QUESTIONS, hidden=True), "set.xlsx") == EXPECTED


def test_a_workbook_that_is_too_large_unzipped_is_refused(monkeypatch):
    monkeypatch.setattr("massgen_core.questions.values.MAX_UNPACKED_BYTES", 1_000)
    with pytest.raises(InputError, match="unzipped"):
        read(workbook(Set=ROWS), "set.xlsx")


def test_typed_questions_have_an_optional_key():
    assert typed_questions("Two and two? => 4\r\n\r\n Capital of Peru? => Lima") == EXPECTED
    assert typed_questions("Explain x=>x+1 =>") == [Question(text="Explain x=>x+1")]
    assert typed_questions(" \n") == []
    with pytest.raises(InputError, match="line 2: the key “4” has no question"):
        typed_questions("Why?\n=> 4")


def test_named_columns_override_the_guess(tmp_path):
    (path := tmp_path / "set.csv").write_text(CLEAN.replace("question,answer", "Frage,Antwort"))
    assert load_questions(path, question="frage", key="ANTWORT") == (EXPECTED, ColumnChoice("Frage", "Antwort"))
    with pytest.raises(InputError, match=r"no column “Art”.*--category-column"):
        load_questions(path, question="frage", category="Art")


def test_a_source_that_is_not_a_file_is_refused(tmp_path):
    for source, message in [(tmp_path, "a folder"), (tmp_path / "a.csv", "No such"), ("@examples/x", "Use @examples/")]:
        with pytest.raises(InputError, match=message):
            load_questions(source)


def test_the_starter_set_has_three_kinds_with_keys():
    questions, _ = load_questions("@examples/starter")
    assert Counter(q.category for q in questions if q.key) == {"arithmetic": 8, "multiple choice": 8, "facts": 8}
    assert all(f"\n{q.key} " in q.text for q in questions if q.category == "multiple choice")


@pytest.mark.parametrize(
    ("name", "count", "columns"),
    [
        ("gsm8k-200.jsonl", 200, ColumnChoice("question", "answer")),
        ("bbh-date-understanding.json", 250, ColumnChoice("input", "target")),
        ("mt-bench.jsonl", 80, ColumnChoice("turns", None, "category")),
    ],
)
def test_published_sets_load_as_they_are(name, count, columns):
    questions, found = load_questions(upstream(f"questions/{name}"))
    assert (len(questions), found) == (count, columns)


def test_importing_does_not_load_spreadsheet_libraries():
    code = "import sys, massgen_core.questions.sets; assert not {'openpyxl', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_a_raised_figure_in_a_workbook_stays_raised_and_an_uncalculated_zero_is_no_key():
    def saved(key):
        def fill(book):
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ROWS[0])
            sheet.write_rich_string(1, 0, "What is 10", book.add_format({"font_script": 1}), "3", "?")
            sheet.write(1, 1, key)

        return documents.workbook(fill)

    assert read(saved(1000), "set.xlsx") == [Question(text="What is 10³?", key="1000")]
    with pytest.raises(InputError, match=r"row 2: .*formula with no saved value"):
        read(saved("=10^3"), "set.xlsx")
