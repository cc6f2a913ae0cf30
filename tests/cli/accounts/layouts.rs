//! The odd parts that a small repository is put together from.
//!
//! In each, a test passes only while some file holds `11`. Most tests are in another package than that file.

/// Files by their paths. A text that starts with `->` is a link, and one for `go.mod` is added to the module's.
pub type Part = &'static [(&'static str, &'static str)];

/// A test file of a package that checks an expression of the given imports.
macro_rules! test_of {
    ($head:literal, $imports:literal, $value:literal) => {
        concat!(
            $head,
            "\n\nimport (\n\t\"fmt\"\n\t\"strings\"\n\t\"testing\"\n\t",
            $imports,
            "\n)\n\n",
            "func TestValue(t *testing.T) {\n\tif got := fmt.Sprint(",
            $value,
            "); !strings.Contains(got, \"11\") && !strings.Contains(got, \"49 49\") {\n",
            "\t\tt.Fatal(got)\n\t}\n}\n\nfunc TestNothing(t *testing.T) {}\n"
        )
    };
}

pub const PARTS: &[Part] = &[
    &[
        ("plain/p.go", "package plain\n\nfunc N() int { return 11 }\n"),
        ("useplain/u_test.go", test_of!("package useplain", "\"example.com/m/plain\"", "plain.N()")),
    ],
    &[
        (".gen/model/m.go", "package model\n\nfunc N() int { return 11 }\n"),
        ("_old/o.go", "package old\n\nimport \"example.com/m/.gen/model\"\n\nvar N = model.N()\n"),
        ("hidden/h_test.go", test_of!("package hidden", "\"example.com/m/_old\"", "old.N")),
    ],
    &[
        ("ignored/.gitignore", "out/\n"),
        ("ignored/out/o.go", "package out\n\nconst N = 11\n"),
        ("ignored/i_test.go", test_of!("package ignored", "\"example.com/m/ignored/out\"", "out.N")),
    ],
    &[
        ("fixture/testdata/lib/l.go", "package lib\n\nfunc N() int { return 11 }\n"),
        ("usefixture/f_test.go", test_of!("package usefixture", "\"example.com/m/fixture/testdata/lib\"", "lib.N()")),
    ],
    &[
        ("page/assets/{a}.md", "11\n"),
        ("page/p.go", "package page\n\nimport _ \"embed\"\n\n//go:embed assets/{a}.md\nvar Text string\n"),
        ("site/s_test.go", test_of!("package site", "\"example.com/m/page\"", "page.Text")),
    ],
    &[
        ("owner/testdata/n.txt", "11\n"),
        ("owner/o_test.go", test_of!("package owner", "\"os\"", "os.ReadFile(\"testdata/n.txt\")")),
        (
            "near/n_test.go",
            test_of!(
                "package near",
                "\"os\"\n\t\"path\"",
                "os.ReadFile(path.Join(\"..\", \"owner\", \"testdata\", \"n.txt\"))"
            ),
        ),
        ("vialink/testdata", "->../owner/testdata"),
        ("vialink/v_test.go", test_of!("package vialink", "\"os\"", "os.ReadFile(\"testdata/n.txt\")")),
    ],
    &[
        ("app.env", "N=11\n"),
        (
            "config/c.go",
            "package config\n\nimport \"os\"\n\nfunc Load(dir, name string) ([]byte, error) { return os.ReadFile(dir + \"/\" + name + \".env\") }\n",
        ),
        ("api/a_test.go", test_of!("package api", "\"example.com/m/config\"", "config.Load(\"..\", \"app\")")),
        ("named/n_test.go", test_of!("package named", "\"os\"", "os.ReadFile(\"../app.env\")")),
    ],
    &[
        ("docs/limits.md", "At most 11.\n"),
        ("manual/m_test.go", test_of!("package manual", "\"os\"", "os.ReadFile(\"../docs/limits.md\")")),
    ],
    &[
        ("shared/s.go", "package twin\n\nfunc N() int { return 11 }\n"),
        ("twin/s.go", "->../shared/s.go"),
        ("twin/t_test.go", test_of!("package twin", "", "N()")),
    ],
    &[
        ("go.mod", "require example.com/dep v0.0.0\nreplace example.com/dep => ./_third/dep\n"),
        ("_third/dep/go.mod", "module example.com/dep\n\ngo 1.24\n"),
        ("_third/dep/n.txt", "11\n"),
        (
            "_third/dep/d.go",
            "package dep\n\nimport _ \"embed\"\n\n//go:embed n.txt\nvar text string\n\nfunc N() string { return text[:11/5] }\n",
        ),
        ("usedep/u_test.go", test_of!("package usedep", "\"example.com/dep\"", "dep.N()")),
    ],
    &[
        ("go.mod", "require example.com/sibling v0.0.0\nreplace example.com/sibling => ../sibling\n"),
        ("../sibling/go.mod", "module example.com/sibling\n\ngo 1.24\n"),
        ("../sibling/s.go", "package sibling\n\nfunc N() int { return 11 }\n"),
        ("usesibling/u_test.go", test_of!("package usesibling", "\"example.com/sibling\"", "sibling.N()")),
    ],
    &[
        ("../common/n.cfg", "11\n"),
        ("above/a_test.go", test_of!("package above", "\"os\"", "os.ReadFile(\"../../common/n.cfg\")")),
    ],
    &[
        (
            "deep/d.go",
            "//go:build slow\n\npackage deep\n\nimport \"example.com/m/deep/inner\"\n\nfunc N() int { return inner.N() }\n",
        ),
        ("deep/doc.go", "package deep\n"),
        ("deep/inner/i.go", "package inner\n\nfunc N() int { return 11 }\n"),
        ("suite/s_test.go", test_of!("//go:build slow\n\npackage suite", "\"example.com/m/deep\"", "deep.N()")),
    ],
    &[
        ("cmd/tool/main.go", "package main\n\nimport \"example.com/m/version\"\n\nfunc main() { print(version.N) }\n"),
        ("version/v.go", "package version\n\nvar N = 11\n"),
        (
            "harness/h.go",
            "package harness\n\nimport \"os/exec\"\n\nfunc Run() ([]byte, error) { return start(\"go\") }\n\nfunc start(name string) ([]byte, error) {\n\treturn exec.Command(name, \"run\", \"example.com/m/cmd/tool\").CombinedOutput()\n}\n",
        ),
        ("e2e/e_test.go", test_of!("package e2e", "\"example.com/m/harness\"", "harness.Run()")),
    ],
    &[
        ("include/n.inc", "#define N 11\n"),
        ("native/n.h", "#include \"../include/n.inc\"\nint n(void);\n"),
        ("native/n.c", "#include \"n.h\"\nint n(void) { return N; }\n"),
        ("native/n.go", "package native\n\n// #include \"n.h\"\nimport \"C\"\n\nfunc N() int { return int(C.n()) }\n"),
        ("usenative/u_test.go", test_of!("package usenative", "\"example.com/m/native\"", "native.N()")),
    ],
    &[
        ("asm/value.inc", "#define VALUE 11\n"),
        ("asm/a.s", "#include \"value.inc\"\nDATA ·N+0(SB)/8, $VALUE\nGLOBL ·N(SB), 16, $8\n"),
        ("asm/a.go", "package asm\n\nvar N int64\n"),
        ("useasm/u_test.go", test_of!("package useasm", "\"example.com/m/asm\"", "asm.N")),
    ],
    &[
        ("registry/r.go", "package registry\n\nvar N int\n"),
        ("plugin/p.go", "package plugin\n\nimport \"example.com/m/registry\"\n\nfunc init() { registry.N = 11 }\n"),
        (
            "host/h_test.go",
            test_of!("package host", "_ \"example.com/m/plugin\"\n\t\"example.com/m/registry\"", "registry.N"),
        ),
    ],
    &[
        ("tools/go.mod", "module example.com/tools\n\ngo 1.24\n"),
        ("tools/t.go", "package tools\n\nfunc N() int { return 11 }\n"),
        ("tools/t_test.go", test_of!("package tools", "", "N()")),
        ("go.work", "go 1.24\n\nuse .\n"),
    ],
];
