//! Go without its toolchain: functions, gaps, selection and reports.

use serde_json::json;

use crate::project::Project;
use crate::resident::server::Server;

const MODULE: (&str, &str) = ("go.mod", "module example.com/m // the shop\n\ngo 1.19\n");

fn gaps(project: &Project) -> Vec<String> {
    project.functions(|function| function["gap"] == true)
}

fn test_of(package: &str, imports: &str, body: &str) -> String {
    format!(
        "package {package}\n\nimport (\n\t\"testing\"\n\t{imports}\n)\n\nfunc TestIt(t *testing.T) {{\n\t{body}\n}}\n"
    )
}

const PRICE: &str = "package cart

const rate = 2

type Cart struct{ n int }

func tax(n int) int { return n * rate }

// Label names it.
func Label() string {
	return \"cart\"
}
";

/// `app` uses the methods of `cart`, which lie apart from their type, and `other` stands alone.
fn shop() -> Project {
    let project = Project::new(&[
        MODULE,
        ("cart/price.go", PRICE),
        ("cart/total.go", "package cart\n\nfunc (c *Cart) Total() int {\n\treturn tax(c.n)\n}\n"),
        ("cart/label_test.go", &test_of("cart", "", "Label()")),
        ("cart/tax_test.go", &test_of("cart", "", "helper()").replace("TestIt", "TestTax")),
        ("cart/helper_test.go", "package cart\n\nfunc helper() int { return tax(1) }\n"),
        (
            "app/app.go",
            "package app\n\nimport \"example.com/m/cart\"\n\nfunc Run(c cart.Cart) int { return c.Total() }\n",
        ),
        ("app/app_test.go", &test_of("app", "", "_ = Run")),
        ("other/other.go", "package other\n\nfunc One() int { return 1 }\n"),
        ("other/other_test.go", &test_of("other", "", "One()")),
    ]);
    project.commit();
    project
}

const OF_CART: [&str; 3] = ["app/app_test.go", "cart/label_test.go", "cart/tax_test.go"];

#[track_caller]
fn by_function_after(project: &Project, path: &str, old: &str, new: &str) -> Vec<String> {
    project.edit(path, old, new);
    let tests = project.affected(&["--since", "HEAD", "--by", "function"]);
    project.git(&["checkout", "-q", "."]);
    tests
}

#[test]
fn a_file_selects_its_package_and_its_importers_even_when_it_is_deleted() {
    let project = shop();
    assert_eq!(project.affected(&["cart/total.go"]), OF_CART);
    assert_eq!(project.affected(&["cart/helper_test.go"]), OF_CART[1..]);
    assert_eq!(project.affected(&["app/app.go"]), ["app/app_test.go"]);
    assert_eq!(project.affected(&["go.mod"]).len(), 4);
    std::fs::remove_file(project.root.join("cart/total.go")).unwrap();
    assert_eq!(project.affected(&["--since", "HEAD"]), OF_CART);
    assert_eq!(project.affected(&["--since", "HEAD", "--by", "function"]), OF_CART);
}

#[test]
fn a_declaration_selects_the_tests_that_reach_a_use_of_it() {
    let project = shop();
    let after = |old, new| by_function_after(&project, "cart/price.go", old, new);
    let of_tax = ["app/app_test.go", "cart/tax_test.go"];
    assert_eq!(after("n * rate", "n + rate"), of_tax);
    assert_eq!(after("rate = 2", "rate = 3"), of_tax);
    assert_eq!(after("tax(n int)", "tax(n int8)"), of_tax);
    assert_eq!(after("\"cart\"", "\"basket\""), ["cart/label_test.go"]);
    assert_eq!(after("{ n int }", "{ n, m int }"), ["app/app_test.go"]);
    assert_eq!(after("const rate", "func (Cart) String() string { return \"\" }\nconst rate"), ["app/app_test.go"]);
    assert_eq!(after("names it.", "names\n// the cart."), [""; 0]);
    assert_eq!(after("{ return n * rate }", "{\n\treturn n * rate\n}"), [""; 0]);
    for with_effect in
        ["func init() {}\nconst rate", "var x = Label()\nconst rate", "import _ \"time/tzdata\"\nconst rate"]
    {
        assert_eq!(after("const rate", with_effect), OF_CART, "{with_effect}");
    }
    assert_eq!(after("package cart", "//go:build linux\n\npackage cart"), OF_CART);
    assert_eq!(after("package cart", "package basket"), OF_CART);
    // One test is enough to show whether it still builds.
    assert_eq!(after("const rate", "func unused() { missing() }\nconst rate").len(), 1);
}

#[test]
fn a_caller_that_no_test_reaches_must_still_compile() {
    let project = Project::new(&[
        ("go.mod", "module example.com/shop\n"),
        ("fee/fee.go", "package fee\n\nfunc Fee() int { return 1 }\n"),
        ("fee/fee_test.go", &test_of("fee", "", "Fee()")),
        ("cart/cart.go", "package cart\n\nimport \"example.com/shop/fee\"\n\nfunc Total() int { return fee.Fee() }\n"),
        ("cart/cart_test.go", &test_of("cart", "", "")),
    ]);
    project.commit();
    assert_eq!(by_function_after(&project, "fee/fee.go", "return 1", "return 2"), ["fee/fee_test.go"]);
    assert_eq!(
        by_function_after(&project, "fee/fee.go", "() int", "() uint"),
        ["cart/cart_test.go", "fee/fee_test.go"]
    );
}

#[test]
fn calls_are_followed_as_the_language_makes_them() {
    let source = "package m

import (
	. \"example.com/m/dotted\"
	\"example.com/m/go-odd\"
	_ \"example.com/m/blank\"
)

type base struct{}
type Set[K comparable, V any] struct{ base }
type idle struct{}

func (base) size() int { return 1 }
func (s *Set[K, V]) Add(k K) { Dotted(); strange.Call(); _ = table }
func (s *Set[K, V]) Remove(k K) { s.gone() }
func (s *Set[K, V]) gone() { _ = 1 }
func (s Set[K, V]) Error() string { return \"\" }
func (idle) Error() string { return \"\" }

var _ error = (*idle)(nil)
var table = map[string]func() int{\"a\": listed}
var unused = func() int { return behindUnused() }
var started = atStart()

func listed() int { return 1 }
func behindUnused() int { return 1 }
func atStart() int { return 1 }
func inAssembly() struct{}
func Shown() int { return 1 }
func Compiled() int { return 1 }
func Timed() int { return 1 }
func Fuzzed() int { return 1 }
func Prepared() int { return 1 }

// gapscan: ignore
func ignored() int { return 1 }
";
    let tests = "package m
func TestMain(m *testing.M) { Prepared() }
func TestSet(t *testing.T) { var s Set[int, int]; s.Add(s.size()); platform() }
func FuzzIt(f *testing.F) { Fuzzed() }
func BenchmarkIt(b *testing.B) { Timed() }
func ExampleCompiled() { Compiled() }
func ExampleShown() {
	Shown()
	// Output: 1
}
";
    let project = Project::new(&[
        MODULE,
        ("m.go", source),
        ("m_test.go", tests),
        ("p_linux.go", "package m\nfunc platform() int { return 1 }\n"),
        ("p_windows.go", "package m\nfunc platform() int { return 2 }\n"),
        ("gen.go", "//go:build ignore\n\npackage main\nfunc main() { listed() }\nfunc listed() int { return 1 }\n"),
        ("dotted/d.go", "package dotted\nfunc Dotted() int { return 1 }\nfunc Spare() int { return 1 }\n"),
        ("go-odd/o.go", "package strange\nfunc Call() int { return 1 }\n"),
        ("blank/b.go", "package blank\nfunc init() { register() }\nfunc register() int { return 1 }\n"),
    ]);
    let expected =
        ["Spare", "main", "listed", "Set.Remove", "Set.gone", "idle.Error", "behindUnused", "Compiled", "Timed"];
    assert_eq!(gaps(&project), expected);
    assert_eq!(project.functions(|function| function["excluded"] == "ignored"), ["ignored"]);
}

#[test]
fn a_local_variable_hides_a_function_only_within_its_scope() {
    let body = "
func run(parameter int, _ []int) func(result int) {
	variable, own := parameter, own()
	var declared int
	for _, item := range listed() {
		use(item, variable, declared, own)
	}
	for _, literal := range []func() int{literal} {
	}
	if header := 1; header > 0 {
		block := 1
	}
	switch {
	case true:
		clause := 1
	default:
		clause()
	}
	return use(block, header, result)
}
";
    let hidden = ["parameter", "variable", "declared", "item"];
    let used = ["own", "listed", "literal", "header", "block", "clause", "result"];
    let functions: String =
        hidden.iter().chain(&used).map(|name| format!("func {name}() int {{ return 1 }}\n")).collect();
    let source = format!("package m\n{functions}{body}");
    let project = Project::new(&[MODULE, ("m.go", &source), ("m_test.go", &test_of("m", "", "run()"))]);
    assert_eq!(gaps(&project), hidden);
}

#[test]
fn external_tests_get_what_internal_ones_export() {
    let project = Project::new(&[
        MODULE,
        ("a/a.go", "package a\nfunc hidden() int { return 1 }\nfunc helper() int { return 1 }\n"),
        ("a/export_test.go", "package a\nvar Hidden = hidden\n"),
        ("a/a_test.go", &(test_of("a_test", "\"example.com/m/a\"", "a.Hidden(); helper()") + "func helper() {}\n")),
    ]);
    assert_eq!(gaps(&project), ["helper"]);
    assert_eq!(project.affected(&["a/a.go"]), ["a/a_test.go"]);
}

#[test]
fn files_that_are_not_read_select_the_tests_that_may_use_them() {
    let project = shop();
    project.write("other/embed.go", "package other\n\n//go:embed pages *.sql\nvar files embed.FS\n");
    project.write("app/data_test.go", test_of("app", "", "open(\"../cart/testdata\")").replace("TestIt", "TestData"));
    let data = ["other/pages/a/b.html", "other/a.sql", "other/testdata/x.go", "other/sum_amd64.s", "vendor/x/x.go"];
    for path in data.iter().chain(&["cart/testdata/in.txt"]) {
        project.write(path, "");
    }
    for path in ["other/pages/a/b.html", "other/a.sql", "other/sum_amd64.s"] {
        assert_eq!(project.affected(&[path]), ["other/other_test.go"], "{path}");
    }
    assert!(project.affected(&["other/testdata/x.go"]).contains(&"other/other_test.go".into()));
    let of_data = ["app/app_test.go", "app/data_test.go", "cart/label_test.go", "cart/tax_test.go"];
    assert_eq!(project.affected(&["cart/testdata/in.txt"]), of_data);
    assert_eq!(project.affected(&["vendor/x/x.go"]).len(), 5);
}

#[test]
fn a_test_that_starts_a_process_may_run_any_program() {
    let project = shop();
    project.write("cmd/tool/main.go", "package main\nfunc main() { work() }\nfunc work() int { return 1 }\n");
    assert_eq!(gaps(&project), ["main", "work"]);
    project.write("build/b.go", "package build\nimport \"os/exec\"\nfunc Tool() { exec.Command(\"go\", \"run\") }\n");
    project.write("e2e/a_test.go", test_of("e2e", "\"example.com/m/build\"", "build.Tool()"));
    project.write("direct/a_test.go", test_of("direct", "\"os/exec\"", "exec.Command(\"tool\")"));
    project.commit();
    assert_eq!(gaps(&project), [""; 0]);
    let starters = ["direct/a_test.go", "e2e/a_test.go"];
    assert_eq!(project.affected(&["cmd/tool/main.go"]), starters);
    assert_eq!(by_function_after(&project, "cmd/tool/main.go", "return 1", "return 2"), starters);
}

#[test]
fn a_linked_name_is_a_call() {
    let project = shop();
    project.write("cart/secret.go", "package cart\nfunc secret() int { return 1 }\n");
    project.write(
        "other/link.go",
        "package other\n\n//go:linkname borrowed example.com/m/cart.secret\nfunc borrowed() int\n",
    );
    project.edit("other/other.go", "return 1", "return borrowed()");
    project.commit();
    assert_eq!(by_function_after(&project, "cart/secret.go", "return 1", "return 2"), ["other/other_test.go"]);
}

#[test]
fn modules_find_each_other_by_name_and_by_replacement() {
    let project = Project::new(&[
        (
            "a/go.mod",
            "module \"a.com/a\"\nrequire (\n\tb.com/b v1.0.0\n\ta.com/a/far v1.0.0\n)\nreplace b.com/b => ../fork\n",
        ),
        ("a/a_test.go", &test_of("a", "\"b.com/b/sub\"\n\"a.com/a/far\"", "sub.F(far.X)")),
        ("fork/go.mod", "module c.com/fork\n"),
        ("fork/sub/sub.go", "package sub\nfunc F() int { return 1 }\n"),
        ("fork/lone/lone.go", "package lone\nfunc G() int { return 1 }\n"),
    ]);
    assert_eq!(gaps(&project), ["G"]);
    assert_eq!(project.affected(&["fork/sub/sub.go"]), ["a/a_test.go"]);
    assert_eq!(project.affected(&["fork/go.mod"]), ["a/a_test.go"]);
    assert_eq!(project.affected(&["fork/lone/lone.go"]), [""; 0]);
}

#[test]
fn the_server_answers_as_a_fresh_scan_after_edits() {
    let project = shop();
    let mut server = Server::start(&project);
    assert_eq!(server.gaps(), [""; 0]);
    project.edit("cart/total.go", "tax(c.n)", "fee(c.n)");
    project.edit("cart/price.go", "const rate", "func spare(n int) int { return n }\nconst rate");
    assert_eq!(server.gaps(), ["spare"]);
    // The call in the other file, which is not edited, now has a target.
    project.edit("cart/price.go", "spare", "fee");
    assert_eq!(server.gaps(), [""; 0]);
    project.write("fresh/a.go", "package fresh\nfunc First() int { return 1 }\n");
    project.write("fresh/testdata/b.go", "package b\nfunc Data() int { return 1 }\n");
    assert_eq!(server.gaps(), ["First"]);
    project.write("fresh/a_test.go", test_of("fresh", "", "First()"));
    assert_eq!(server.gaps(), [""; 0]);
    assert_eq!(server.call("select_tests", json!({"files": ["fresh/a.go"]}))["tests"], json!(["fresh/a_test.go"]));
    assert_eq!(server.walks(), 1);
}

#[test]
fn a_declaration_without_a_name_is_reported_with_what_was_expected() {
    let project = shop();
    project.edit("other/other.go", "package other", "package");
    project.fails(&["scan"], 0, &["other/other.go", "expected"]);
}

#[test]
fn a_module_within_another_is_no_part_of_it() {
    let project = shop();
    project.write("tools/go.mod", "module example.com/m/tools\nrequire example.com/m v1.0.0\n");
    project.write("tools/a_test.go", test_of("tools", "", ""));
    assert_eq!(project.affected(&["tools/go.sum"]), ["tools/a_test.go"]);
    assert_eq!(project.affected(&["go.sum"]).len(), 5);
    project.edit("go.mod", "go 1.19", "require example.com/m/tools v1.0.0");
    assert_eq!(project.affected(&["tools/go.sum"]).len(), 5);
}

#[test]
fn a_file_that_does_not_parse_keeps_its_functions_and_imports() {
    let project = shop();
    project.edit("app/app.go", "func Run(", "func (a *App[T]) Open() {\n\tif {\n}\n\nfunc Run(");
    let names = project.functions(|function| function["file"] == "app/app.go");
    assert_eq!(names, ["App.Open", "Run"]);
    assert_eq!(project.affected(&["cart/total.go"]), OF_CART);
    project.fails(&["scan"], 0, &["app/app.go", "does not parse"]);
}

#[test]
fn a_cover_profile_tells_of_functions_and_lines() {
    let project = shop();
    let blocks =
        ["price.go:7.21,7.40 1 0", "price.go:7.21,7.40 1 3", "price.go:10.21,12.2 1 0", "total.go:3.28,5.2 1 1"];
    let profile = blocks.map(|block| format!("example.com/m/cart/{block}\n")).concat();
    project.write("c.out", format!("mode: count\n{profile}elsewhere.org/x/other/other.go:3.16,3.28 1 1\n"));
    assert_eq!(project.json(&["ingest", "c.out"])["files_unmatched"], json!(["elsewhere.org/x/other/other.go"]));
    assert_eq!(project.functions(|function| function["evidence"] == "ran"), ["tax", "Cart.Total"]);
    assert_eq!(project.functions(|function| function["evidence"] == "never_ran"), ["Label"]);

    project.write("c.out", "mode: set\nexample.com/m/cart/total.go:3.28,9.2 1 1\n");
    assert_eq!(project.json(&["ingest", "c.out"])["files_matched"], 0);
    project.write("c.out", "mode: set\nexample.com/m/cart/price.go:7.21,12.2 1 1\n");
    project.fails(&["ingest", "c.out"], 0, &["coverage of 0 files", "across the ends of its functions"]);
    project.write("c.out", "mode: set\nexample.com/m/cart/total.go:3.28,5");
    project.fails(&["ingest", "c.out"], 1, &["line 2"]);
}

#[test]
fn the_events_of_go_test_give_outcomes_and_must_be_whole() {
    let project = shop();
    let events = [
        ("run", "cart", "TestIt"),
        ("run", "cart", "TestIt/sub"),
        ("pass", "cart", "TestIt/sub"),
        ("pass", "cart", "TestIt"),
        ("run", "cart", "TestTax"),
        ("fail", "app", ""),
        ("skip", "other", "TestIt"),
        ("pass", "other", ""),
        ("fail", "cart", ""),
    ];
    let line = |(action, package, test)| {
        format!(r#"{{"Action":"{action}","Package":"example.com/m/{package}","Test":"{test}"}}"#)
    };
    let lines = events.map(line);
    project.write("events.json", lines.join("\n"));
    let tests = &project.json(&["ingest", "events.json"])["tests"];
    assert_eq!([&tests["passed"], &tests["failed"], &tests["skipped"]], [1, 2, 1]);
    project.write("events.json", lines[..8].join("\n"));
    project.fails(&["ingest", "events.json"], 1, &["cut short"]);

    let after_chatter = format!("go: downloading a.com/a v1.0.0\n# example.com/m/app\n{}\n", lines.join("\n"));
    project.write("events.json", &after_chatter);
    assert_eq!(&project.json(&["ingest", "events.json"])["tests"], tests);
    project.write("events.json", after_chatter + "{\"Action\": 1}\n");
    project.fails(&["ingest", "events.json"], 1, &["line 12 is no event"]);
}

#[test]
fn junit_names_a_package_by_its_import_path() {
    let project = shop();
    let report = r#"<testsuite name="example.com/m/cart">
        <testcase classname="example.com/m/cart" name="TestIt"/>
        <testcase classname="example.com/m/other" name="TestIt/sub"><failure/></testcase>
        <testcase classname="example.com/m/other" name="TestIt"><failure/></testcase>
        <system-out>
{"Action":"pass"}
        </system-out></testsuite>"#;
    project.write("junit.xml", report);
    project.text(&["ingest", "junit.xml"]);
    assert_eq!(project.functions(|function| function["proven"] == true), ["Label"]);
}
