//! Running and mutating Go, with the real `go`.

use serde_json::{Value, json};

use crate::project::{Project, column};

/// A module from before generics, with the package `m` in its root. Each text gets its `package` line.
fn module(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[("go.mod", "module example.com/m\n\ngo 1.15\n")]);
    for (path, text) in files {
        let imports = if path.ends_with("_test.go") { "; import \"testing\"" } else { "" };
        let clause = if text.contains("package ") { String::new() } else { format!("package m{imports}\n") };
        project.write(path, clause + text);
    }
    project
}

fn assert_is_untouched(project: &Project) {
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "!! .gapscan/\n");
}

/// The JSON of a command that must end with this status.
fn json_with_status(project: &Project, arguments: &[&str], status: i32) -> Value {
    let outcome = project.run(&[&["--format", "json"], arguments].concat());
    assert_eq!(outcome.status, status, "{}\n{}", outcome.stdout, outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

/// Each mutant as `LINE OPERATOR STATUS`.
fn verdicts(result: &Value) -> Vec<String> {
    let mutants = result["mutants"].as_array().unwrap().iter();
    mutants.map(|it| format!("{} {} {}", it["line"], it["operator"], it["status"]).replace('"', "")).collect()
}

const SIGNS: &str = r#"
var names map[int]string

func Sign(n int) int {
	if n < 0 {
		return -1
	} else if n == 0 {
		return 0
	}
	return 1
}

func fill() {
	names = map[int]string{1: "one"}
}

func Name(n int) string {
	if names == nil {
		fill()
	}
	return names[n]
}

func Unused() int { return 3 }
"#;

const TESTS_OF_SIGNS: &str = r#"
func TestFirstName(t *testing.T) { if Name(1) != "one" { t.Fail() } }
func TestOtherName(t *testing.T) { t.Parallel(); if Name(1) == "" { t.Fail() } }
func TestSign(t *testing.T) { t.Parallel(); t.Run("up", func(t *testing.T) { if Sign(2) != 1 { t.Fail() } }) }
func TestLater(t *testing.T) { t.Skip() }
func ExampleUnused() { Unused() }
"#;

#[test]
fn a_run_tells_functions_lines_and_the_cases_that_need_a_cache() {
    let project = module(&[
        ("signs.go", SIGNS),
        ("signs_test.go", TESTS_OF_SIGNS),
        ("other_plan9.go", "func Elsewhere() int { return 1 }\n"),
        ("other_plan9_test.go", "func TestElsewhere(t *testing.T) { Elsewhere() }\n"),
    ]);
    project.commit();
    assert_eq!(project.json(&["run"])["tests"], json!({"passed": 3, "failed": 0, "skipped": 1}));
    assert_eq!(project.evidence(), "Elsewhere:never_ran Sign:ran fill:ran Name:ran Unused:never_ran");
    assert_eq!(project.json(&["functions"])["functions"][1]["missed_lines"], json!([7, 9]));
    assert_is_untouched(&project);

    project.edit("signs.go", "\"one\"", "\"\"");
    let cases = project.text(&["affected", "--by", "case"]);
    assert_eq!(cases, "./ -run ^TestFirstName$\n./ -run ^TestOtherName$\n");
    project.fails(&["affected", "--by", "case", "--run"], 3, &["TestFirstName", "TestOtherName"]);
}

#[test]
fn tests_fail_as_under_go_test_and_a_panic_hides_no_other() {
    let tests = "import \"os\"
func TestPanics(t *testing.T) { panic(1) }
func TestExits(t *testing.T) { os.Exit(0) }
func TestLeaves(t *testing.T) { Count++ }
func TestMeets(t *testing.T) { if Count > 0 { t.Fatal(\"left behind\") } }
";
    let project = module(&[("m.go", "var Count int\n"), ("m_test.go", tests)]);
    let result = json_with_status(&project, &["run"], 3);
    assert_eq!(result["failures"], json!(["m_test.go::TestPanics", "m_test.go::TestExits", "m_test.go::TestMeets"]));
    assert_eq!(result["tests"]["passed"], 1);
}

#[test]
fn what_does_not_compile_or_never_gets_to_its_tests_has_not_passed() {
    let project =
        module(&[("m.go", "func One() int { return \"\" }\n"), ("m_test.go", "func TestOne(t *testing.T) {}\n")]);
    project.fails(&["run"], 3, &["m.go:2:25", "cannot use"]);
    project.edit("m.go", "\"\"", "1");
    project.edit("m_test.go", "func TestOne", "import \"os\"\nfunc TestMain(*testing.M) { os.Exit(0) }\nfunc TestOne");
    project.fails(&["run"], 1, &["m_test.go did not run to its end"]);

    let output = project.command(&["run"]).env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("install Go"));
}

#[test]
fn a_file_that_does_not_compile_with_probes_is_left_unmeasured() {
    let project = module(&[
        ("m.go", "import _gapscanOS \"fmt\"\nfunc Odd(n int) string { return _gapscanOS.Sprint(n) }\n"),
        ("n.go", "func Even() int { return 2 }\n"),
        ("m_test.go", "func TestBoth(t *testing.T) { Odd(Even()) }\n"),
    ]);
    project.text(&["run"]);
    assert_eq!(project.evidence(), "Odd:reached Even:ran");
}

#[test]
fn a_program_that_a_test_builds_is_followed_and_so_is_the_users_own_command() {
    let main = "package main\nfunc main() { print(double(3)) }\nfunc double(n int) int { return n * 2 }\n";
    let test = "package main\nimport (\"os/exec\"; \"runtime\"; \"testing\")
func TestTool(t *testing.T) {
	tool := exec.Command(t.TempDir() + \"/tool\")
	exec.Command(\"go\", \"build\", \"-o\", tool.Path).Run()
	if runtime.GOOS == \"linux\" { tool.Env = []string{} }
	if out, _ := tool.CombinedOutput(); string(out) != \"6\" { t.Fatal(string(out)) }
}
";
    for command in [&["run"][..], &["run", "--", "go", "test", "./..."]] {
        let project = module(&[("tool/main.go", main), ("tool/main_test.go", test)]);
        project.text(command);
        assert_eq!(project.evidence(), "main:ran double:ran");
    }
}

const SUMS: &str = r#"import "runtime"

const limit = 2

func Sum(to int) (total int) {
	step := to - limit
	for i := 0; i < step; i++ {
		total += i
	}
	return
}

func Join(a, b string) string {
	return a + b
}

func Line(isKnown bool) int {
	if !isKnown {
		panic(nil)
	}
	_, _, line, _ := runtime.Caller(0)
	return line
}
"#;

#[test]
fn switches_give_the_verdicts_of_mutants_that_are_built_alone() {
    let tests = r#"
func TestSum(t *testing.T) { if Sum(5) != 3 { t.Fail() } }
func TestJoin(t *testing.T) { Join("a", "b") }
func TestLine(t *testing.T) { if Line(true) != 22 { t.Fail() } }
"#;
    let project = module(&[("sums.go", SUMS), ("sums_test.go", tests)]);
    project.commit();
    let outcome = project.run(&["--verbose", "--format", "json", "mutate", "sums.go"]);
    let result: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let expected = [
        "4 Number+1 killed",
        "7 EmptyBody killed",
        "7 Sub->Add killed",
        "8 Number+1 survived",
        "8 NegateCondition killed",
        "8 Lt->LtE killed",
        "8 Increment->Decrement timeout",
        "9 AddAssign->SubAssign killed",
        "15 Return->Zero survived",
        "15 Add->Sub unviable",
        "19 EmptyBody killed",
        "19 RemoveNot killed",
        "20 RemovePanic uncovered",
        "22 Number+1 killed",
        "23 Return->Zero killed",
    ];
    assert_eq!(verdicts(&result), expected);
    let built_alone = outcome.stderr.lines().filter(|line| line.contains("trial") && !line.contains("SharedImports"));
    assert_eq!(built_alone.count(), 1, "only the one that does not compile: {}", outcome.stderr);
    assert_eq!(verdicts(&project.json(&["mutate", "sums.go", "--plain"])), expected);
    assert_is_untouched(&project);
}

const SHAPES: &str = r#"import "fmt"

type flag bool
type point struct{ x, y int `tag:"1"` }

func Shapes(on flag, values ...interface{}) (count int, err error) {
	type local [2]int
	text, err := fmt.Sprint(len(local{})), error(nil)
rows:
	for _, value := range values {
		switch kind := value.(type) {
		case func(), []int:
			continue rows
		case point:
			if kind == (point{x: 1}) && on {
				break rows
			}
		}
	}
	switch {
	case text == "2":
		next := count + 1
		count = next
		fallthrough
	default:
		done := make(chan int, 1)
		done <- 4
		select {
		case n, ok := <-done:
			if ok { count += n } else if on { goto end }
		}
	}
	defer func() { count++ }()
end:
	return count, err
}
"#;

#[test]
fn every_kind_of_statement_takes_probes_and_switches() {
    let test = "func TestShapes(t *testing.T) { if n, _ := Shapes(true, []int{}, point{x: 1}); n != 6 { t.Fail() } }\n";
    let project = module(&[("shapes.go", SHAPES), ("shapes_test.go", test)]);
    project.text(&["run"]);
    assert_eq!(project.json(&["functions"])["functions"][0]["missed_lines"], json!([]));
    let result = project.json(&["mutate", "shapes.go"]);
    let statuses = column(&result["mutants"], "status");
    assert!(statuses.len() > 15 && !statuses.contains(&&json!("unviable")), "{:#?}", verdicts(&result));
    assert!(verdicts(&result).contains(&"23 Add->Sub killed".into()), "{:#?}", verdicts(&result));
}

#[test]
fn a_survivor_meets_the_cases_that_see_what_it_left_behind() {
    let source = "var Last int\n\nfunc Note() {\n\tLast = 1\n}\n";
    let tests = "func TestNotes(t *testing.T) { Note() }\nfunc TestSees(t *testing.T) { if Last > 1 { t.Fail() } }\n";
    let project = module(&[("m.go", source), ("m_test.go", tests)]);
    assert_eq!(verdicts(&project.json(&["mutate", "m.go"])), ["5 EmptyBody survived", "5 Number+1 killed"]);
}

#[test]
fn a_mutant_that_the_users_own_command_cannot_compile_is_unviable() {
    let source = "func Join(a, b string) string {\n\treturn a + b\n}\n";
    let test = "func TestJoin(t *testing.T) { if Join(\"a\", \"b\") != \"ab\" { t.Fail() } }\n";
    let expected = ["3 Return->Zero killed", "3 Add->Sub unviable"];
    let project = module(&[("m.go", source), ("m_test.go", test)]);
    assert_eq!(verdicts(&project.json(&["mutate", "m.go", "--cmd", "go test ./... > /dev/null 2>&1"])), expected);

    let tagged = format!("//go:build extra\n// +build extra\n\npackage m\n{source}");
    let project = module(&[("m.go", &tagged), ("m_test.go", test)]);
    let expected = expected.map(|verdict| verdict.replace('3', "6"));
    assert_eq!(verdicts(&project.json(&["mutate", "m.go", "--cmd", "go test -tags extra ./..."])), expected);
    project.write("gapscan.toml", "runner_args.go = [\"-tags=extra\"]\n");
    assert_eq!(project.json(&["run"])["tests"]["passed"], 1);
}
