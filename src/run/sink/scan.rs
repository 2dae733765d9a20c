//! Feeding a scan in order, and storing each piece of its results by the phase after it.

use ufunctor_kernels::loops::failed;

use super::reduce::pieces;
use crate::Result;
use crate::plan::batches_in_piece;
use crate::run::fold::{Hand, Unit};

impl Hand<'_> {
    /// # Safety
    /// As for [`Hand::run`], and this phase scans.
    pub(in crate::run) unsafe fn scan(&mut self, phase: usize, unit: &Unit) -> Result<()> {
        let (shape, cut, sink) =
            (self.fold.shape, self.fold.cut, &self.fold.phases[phase].sinks[0]);
        let (states, count) = (self.scratch.at(sink.states), unit.columns.len());
        // Several batches go together only if they are single rows, and several rows only if whole.
        let batches_at_once =
            if shape.width == 1 { batches_in_piece(cut.piece, shape.reduced) } else { 1 };
        let rows_at_once = if count == shape.width { cut.piece / count } else { 1 };
        for batches in pieces(unit.batches.clone(), batches_at_once) {
            for rows in pieces(unit.rows.clone(), rows_at_once) {
                let start = batches.start * shape.batch_len()
                    + rows.start * shape.width
                    + unit.columns.start;
                let (positions, is_first) =
                    (start..start + batches.len() * rows.len() * count, rows.start == 0);
                // SAFETY: these positions are the unit's and fit a piece, and each column has a state.
                unsafe {
                    self.feed(phase, positions.clone(), 0)?;
                    let elements = self.fetch_all(sink, positions.clone());
                    let (totals, reducer) = (self.totals(sink, positions.clone()), &sink.reducer);
                    let outcome = if shape.width == 1 {
                        reducer.scan_rows(
                            self.cpu,
                            states,
                            &elements,
                            batches.len(),
                            rows.len(),
                            is_first,
                            &totals,
                        )
                    } else {
                        reducer.scan_columns(
                            self.cpu,
                            states,
                            &elements,
                            [rows.len(), count],
                            is_first,
                            &totals,
                        )
                    };
                    outcome.map_err(failed)?;
                    self.store(phase + 1, positions)?;
                }
            }
        }
        Ok(())
    }
}
