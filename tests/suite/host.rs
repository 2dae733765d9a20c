//! What a binding to another language uses: formulas with arguments by position, on foreign memory.

use std::sync::Mutex;

use ufunctor::host::{Argument, Function, map_inspected, signatures};
use ufunctor::{Array, ArrayView, ArrayViewMut, DType, Error, ErrorKind, Operation, Result};

fn operation(name: &str) -> Operation {
    Operation::builtins().find(|operation| operation.name() == name).unwrap()
}

#[test]
fn a_new_number_keeps_the_plan_unless_it_shapes_the_graph() -> Result<()> {
    let function = Function::new("sum(a * s, axis)", &["a", "s", "axis"])?;
    let a = Array::from(ndarray::array![[1.0_f32, 2.0], [3.0, 4.0]]);
    for (scale, axis, is_kept, expected) in
        [(2.0, 0, false, [8.0, 12.0]), (0.5, 0, true, [2.0, 3.0]), (0.5, 1, false, [1.5, 3.5])]
    {
        let arguments = [Argument::Array(a.view()), Argument::Float(scale), Argument::Int(axis)];
        assert_eq!(function.find(&arguments).is_some(), is_kept);
        let results = function.plan(&arguments)?.eval(&mut || Ok(()))?;
        assert_eq!(results[0].to_vec::<f32>()?, expected);
    }
    Ok(())
}

#[test]
fn a_failed_poll_stops_a_reduction_whose_first_unit_would_take_minutes() -> Result<()> {
    for reduction in ["sum(x)", "sum(x, (0, 1))", "sum(x, (1, 2))", "argmax(x)", "var(x, (0, 2))"] {
        let text =
            format!("a = arange(3e5); x = sin(a[:, None, None] + a[:, None] * a[:n]); {reduction}");
        for n in [3000, 70_000] {
            let (function, error) =
                (Function::new(&text, &["n"])?, Error::new(ErrorKind::Io, "enough"));
            let outcome = function.plan(&[Argument::Int(n)])?.eval(&mut || Err(error.clone()));
            assert_eq!(outcome.unwrap_err(), error, "{reduction}");
        }
    }
    Ok(())
}

#[test]
fn a_reduction_that_is_polled_meanwhile_has_its_totals() -> Result<()> {
    let (row, rows) = (Array::from((0..4096).collect::<Vec<i64>>()), 1 << 20);
    let function = Function::new("sum(broadcast_to(a, (rows, 4096)), 0)", &["a", "rows"])?;
    let arguments = [Argument::Array(row.view()), Argument::Int(rows.into())];
    let totals = function.plan(&arguments)?.eval(&mut || Ok(()))?;
    assert!(totals[0].to_vec::<i64>()?.into_iter().eq((0..4096).map(|x| x * rows)));
    Ok(())
}

#[test]
fn arguments_that_do_not_fit_are_refused() -> Result<()> {
    let function = Function::new("a + 1", &["a"])?;
    for arguments in [&[][..], &[Argument::Output(0)], &[Argument::Int(1), Argument::Int(2)]] {
        assert_eq!(function.plan(arguments).unwrap_err().kind(), ErrorKind::Value);
    }
    Ok(())
}

#[test]
#[expect(unsafe_code)]
fn foreign_memory_is_checked_before_it_is_a_view() -> Result<()> {
    let mut memory = [1_u32, 2, 3, 4];
    let first = memory.as_mut_ptr().cast::<u8>();
    // SAFETY: every element lies in `memory`, and no two views are alive at once.
    unsafe {
        let backwards = ArrayView::from_raw_parts(first.add(12), DType::Uint32, &[2], &[-8])?;
        assert_eq!(backwards.to_array()?.to_vec::<u32>()?, [4, 2]);
        assert!(ArrayView::from_raw_parts(first.add(1), DType::Uint32, &[2], &[4]).is_err());
        assert!(ArrayView::from_raw_parts(first, DType::Uint32, &[2], &[6]).is_err());
        assert!(ArrayView::from_raw_parts(first, DType::Bool, &[16], &[1]).is_err());
        assert!(ArrayViewMut::from_raw_parts(first, DType::Uint32, &[2], &[0]).is_err());
    }
    Ok(())
}

#[test]
fn an_inspector_sees_each_old_value_beside_its_result() -> Result<()> {
    let values: Vec<f64> = (0..100_000).map(f64::from).collect();
    let (mut a, seen) = (Array::from(values.clone()), Mutex::new(0));
    let inspect = |operands: &[&[f64]], results: &[f64]| {
        assert!(operands[0].iter().map(|x| x.sqrt()).eq(results.iter().copied()));
        *seen.lock().unwrap() += results.len();
    };
    map_inspected(&operation("sqrt"), &[Argument::Output(0)], &mut a.view_mut()?, inspect)?;
    assert_eq!(seen.into_inner().unwrap(), values.len());
    assert!(a.to_vec::<f64>()?.into_iter().eq(values.iter().map(|x| x.sqrt())));
    Ok(())
}

#[test]
fn signatures_have_the_types_that_numpy_gives() {
    let all = signatures(&operation("frexp"));
    assert!(all.contains(&(vec![DType::Float32], vec![DType::Float32, DType::Int32])));
}
