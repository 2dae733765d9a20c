//! Which plans are chosen. The arrays here are never read, so they are as large as the case needs.

use super::*;
use crate::typing::untyped::UntypedGraph;
use crate::{Array, ArrayView, Device, Formula};

/// The plan of a formula over float32 inputs named `a` and `b`.
fn with_plan<R>(text: &str, shapes: &[&[usize]], look: impl FnOnce(&Plan) -> R) -> R {
    let arrays: Vec<Array> =
        shapes.iter().map(|of| Array::zeros(of, DType::Float32).unwrap()).collect();
    let inputs: Vec<(&str, ArrayView)> =
        ["a", "b"].into_iter().zip(arrays.iter().map(Array::view)).collect();
    Formula::parse(text).unwrap().with_plan(&inputs, |plan, _, _| Ok(look(plan))).unwrap()
}

fn maps(pass: &Pass) -> Vec<&Map> {
    match &pass.work {
        Work::Map(map) | Work::Count(CountPass { map, .. }) => vec![map],
        Work::Stencil(_) => Vec::new(),
        Work::Fold(fold) => fold.phases.iter().filter_map(|phase| phase.map.as_ref()).collect(),
    }
}

/// The passes, the temporaries that are no results, and how many times a step of this name stands.
fn counts(text: &str, shapes: &[&[usize]], name: &str) -> [usize; 3] {
    with_plan(text, shapes, |plan| {
        let temporaries =
            plan.buffers.iter().filter(|of| matches!(of, Buffer::Temporary(..))).count();
        let steps = plan.passes.iter().flat_map(maps).flat_map(|map| &map.program.steps);
        let named = steps.filter(|step| step.of.name == name).count();
        [plan.passes.len(), temporaries - plan.results.len(), named]
    })
}

const SOFTMAX: &str = "exp(a - amax(a, K, keepdims=True)) / sum(exp(a - amax(a, K, keepdims=True)), K, keepdims=True)";

#[test]
fn row_functions_are_one_pass_with_nothing_in_memory() {
    let softmax = SOFTMAX.replace('K', "-1");
    for shape in [&[4096, 512][..], &[8, 16, 100], &[50_000, 3], &[64, 50_257], &[2000]] {
        assert_eq!(counts(&softmax, &[shape], "exp"), [1, 0, 1], "{shape:?}");
    }
    let norm = "(tanh(a) - mean(tanh(a), -1, keepdims=True)) / std(tanh(a), -1, keepdims=True) * b";
    assert_eq!(counts(norm, &[&[512, 768], &[768]], "tanh"), [1, 0, 1]);
    assert_eq!(counts(&SOFTMAX.replace('K', "1"), &[&[64, 20, 100]], "exp"), [1, 0, 1]);
    assert_eq!(
        counts("cumsum(a, -1) / sum(a, -1, keepdims=True)", &[&[999, 70]], "divide"),
        [1, 0, 1]
    );
}

#[test]
fn a_row_too_long_for_the_cache_takes_more_passes_but_no_more_arrays() {
    let softmax = SOFTMAX.replace('K', "-1");
    assert_eq!(counts(&softmax, &[&[16, 1 << 20]], "exp"), [3, 2, 1]);
    with_plan(&softmax, &[&[16, 1 << 20]], |plan| {
        let large = plan.buffers.iter().filter(|of| matches!(of, Buffer::Temporary(_, 17..)));
        assert_eq!(large.count(), 1);
    });
}

#[test]
fn scratch_is_bounded_whatever_the_shape() {
    for len in [3, 100, 5000, 30_000, 60_000, 200_000, 1 << 22] {
        for (shape, axis) in [([64, len], "1"), ([len, 64], "0"), ([len, 64], "1"), ([3, len], "0")]
        {
            let text = format!("{} + std(tanh(a), K, keepdims=True)", SOFTMAX).replace('K', axis);
            with_plan(&text, &[&shape], |plan| {
                for pass in &plan.passes {
                    let Work::Fold(fold) = &pass.work else { continue };
                    assert!(fold.cut.scratch_bytes <= 1 << 20, "{shape:?}: {:?}", fold.cut);
                }
            });
        }
    }
}

#[test]
fn reductions_over_the_same_elements_share_a_feed() {
    let summary = "min(exp(a)), max(exp(a)), mean(exp(a)), std(exp(a))";
    assert_eq!(counts(summary, &[&[1 << 22]], "exp"), [1, 0, 1]);
    assert_eq!(counts("mean(a, 0), var(a * 2, 0)", &[&[5000, 27]], "multiply"), [1, 0, 1]);
    assert_eq!(counts("sum(a), sum(b)", &[&[5000], &[5000]], "astype"), [2, 0, 2]);
}

#[test]
fn what_is_costly_to_repeat_is_stored_at_any_size_and_what_is_cheap_is_not() {
    for len in [2000, 65_536, 65_537, 1 << 21] {
        assert_eq!(counts("gamma(a[:, None]) * b", &[&[len], &[16]], "gamma"), [2, 1, 1]);
        assert_eq!(counts("gamma(a)[1:] - gamma(a)[:-1]", &[&[len]], "gamma"), [2, 1, 1]);
        assert_eq!(counts("(a * 2)[1:] - (a * 2)[:-1]", &[&[len]], "multiply"), [1, 0, 2]);
    }
}

#[test]
fn only_the_needed_part_of_a_node_is_stored() {
    with_plan("gamma(a)[0] * a", &[&[3000, 100]], |plan| {
        assert!(matches!(plan.buffers[1], Buffer::Temporary(_, 100)));
    });
}

#[test]
fn equal_steps_merge_after_views_are_pushed_down() {
    assert_eq!(counts("exp(a)[1:] + exp(a[1:])", &[&[5000]], "exp"), [1, 0, 1]);
    assert_eq!(counts("sum(ravel(exp(a) * b))", &[&[50, 70], &[50, 70]], "exp"), [1, 0, 1]);
}

#[test]
fn a_join_along_an_inner_axis_stays_in_the_pass_that_reads_it() {
    for parts in ["-a[:, 32:], a[:, :32]", "exp(a[:, 3:]), a[:, :1], a[:, :2] * 2"] {
        let text = format!("a + concat([{parts}], axis=1) * b");
        assert_eq!(counts(&text, &[&[5000, 64], &[64]], "add"), [1, 0, 1]);
    }
    assert_eq!(counts("concat([a, -a]) + 1", &[&[1 << 20]], "add"), [2, 0, 1]);
}

#[test]
fn an_input_that_would_be_gathered_for_each_repeat_is_copied_once() {
    let distances = "sum((a[:, None] - b) ** 2, axis=-1)";
    with_plan(distances, &[&[500, 3], &[400, 3]], |plan| {
        assert!(matches!(plan.buffers[2], Buffer::Temporary(_, 1200)));
        assert!(matches!(maps(&plan.passes[1])[0].walk, Walk::Rows(_)));
    });
}

#[test]
fn a_long_sum_of_scans_keeps_few_arrays_alive() {
    let terms = Vec::from_iter((0..60).map(|k| format!("cumsum(a + {k})")));
    let nested = terms.join(" + (") + &")".repeat(terms.len() - 1);
    for text in [terms.join(" + "), nested] {
        with_plan(&text, &[&[1 << 20]], |plan| {
            let mut alive = 0;
            for pass in &plan.passes {
                alive += pass.allocates.len();
                assert!(alive <= 5, "{}", plan.explain(&[]));
                alive -= pass.frees.len();
            }
        });
    }
}

#[test]
fn each_walk_is_chosen_where_it_suits() {
    let walk = |text, shapes| {
        with_plan(text, shapes, |plan| match maps(&plan.passes[0])[0].walk {
            Walk::Contiguous => "contiguous",
            Walk::Rows(_) => "rows",
            Walk::Runs(_) => "runs",
            Walk::Tiles(_) => "tiles",
            Walk::General => "general",
        })
    };
    assert_eq!(walk("exp(a)", &[&[256, 256]]), "contiguous");
    assert_eq!(walk("a * b", &[&[256, 256], &[256, 1]]), "rows");
    assert_eq!(walk("roll(a, 1, 1)", &[&[256, 256]]), "runs");
    assert_eq!(walk("a + a.T", &[&[256, 256]]), "tiles");
    assert_eq!(walk("exp(a[::2])", &[&[999]]), "general");
}

#[test]
fn a_chain_has_the_same_instructions_however_it_is_spelled() {
    let actions = |text| {
        with_plan(text, &[&[999], &[999]], |plan| match &maps(&plan.passes[0])[0].program.calls[..]
        {
            [Call::Chain(Chain { instructions, .. })] => {
                Vec::from_iter(instructions.iter().map(|of| of.action()))
            }
            _ => panic!("{text} is not one chain"),
        })
    };
    if Device::default().isa() != crate::Isa::Baseline {
        assert_eq!(actions("a**2 + b**2"), actions("a * a + b * b"));
        assert_eq!(actions("a * (b * 3)"), actions("a * b * 3"));
        assert_eq!(actions("1 + a / 2"), actions("a * b + 1"));
    }
}

#[test]
fn a_scalar_is_a_parameter_unless_it_picks_the_loop() {
    use crate::ir::Number;
    use crate::typing::untyped::Action;
    let binds = |name: &str, from: f64, to: f64| {
        let (mut graph, array) = (UntypedGraph::default(), Array::from([1.0_f32]));
        let operation = crate::Operation::builtins().find(|of| of.name() == name).unwrap();
        let operands = [Action::Input(0), Action::Parameter(0, Number(from.into()))]
            .map(|of| graph.add(of, &[], None));
        let root = graph.add(
            Action::Call { operation, parameters: SmallVec::new(), dtype: None },
            &operands,
            None,
        );
        let mut plan =
            crate::typing::compile(&graph, &[root], &[array.raw()], Device::default().settings())
                .unwrap();
        plan.constants.bind(&[Number(to.into())])
    };
    assert!(binds("multiply", 0.1, 2.0) && binds("divide", 0.1, 0.3) && binds("pow", 1.5, 2.5));
    assert!(!binds("pow", 2.0, 2.5) && !binds("pow", 2.5, 2.0) && !binds("divide", 4.0, 3.0));
}

#[test]
fn the_verifier_refuses_a_stream_outside_its_buffer_and_a_read_before_its_write() {
    let broken = |damage: fn(&mut Plan)| {
        let array = Array::zeros(&[40_000], DType::Float32).unwrap();
        let mut graph = Graph::new(&[array.raw()], &[], Device::default().settings());
        let input = graph.input(0).unwrap();
        let joined = graph.join(&[input.clone(), input], 0, &[80_000]);
        let result = graph.cast(&joined, DType::Float64).unwrap();
        let mut plan = Plan::new(graph, Goals::Results(vec![result])).unwrap();
        damage(&mut plan);
        verify::verify(&plan).unwrap_err()
    };
    let shifted = broken(|plan| {
        let Work::Map(map) = &mut plan.passes[0].work else { unreachable!("it only stores") };
        map.program.loads[0].offset += 4;
    });
    assert!(shifted.contains("outside its memory"), "{shifted}");
    assert!(broken(|plan| plan.passes.reverse()).contains("outside its memory"));
    assert!(broken(|plan| plan.passes[1].frees.clear()).contains("never freed"));
}
