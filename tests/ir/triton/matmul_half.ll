; Triton 3.9.0
; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

@global_smem = external addrspace(3) global [0 x i8], align 16

; Function Attrs: nounwind
define ptx_kernel void @matmul(ptr addrspace(1) %0, ptr addrspace(1) %1, ptr addrspace(1) %2, i32 %3, ptr addrspace(1) nofree readnone captures(none) %4, ptr addrspace(1) nofree readnone captures(none) %5) local_unnamed_addr #0 !dbg !4 {
  %7 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !14
  %8 = and i32 %7, 120, !dbg !14
  %9 = lshr exact i32 %8, 3, !dbg !14
  %10 = or disjoint i32 %9, 16, !dbg !14
  %11 = or disjoint i32 %9, 32, !dbg !14
  %12 = or disjoint i32 %9, 48, !dbg !14
  %13 = and i32 %7, 7, !dbg !15
  %14 = shl nuw nsw i32 %13, 3, !dbg !15
  %15 = mul i32 %3, %9, !dbg !16
  %16 = mul i32 %3, %10, !dbg !16
  %17 = mul i32 %3, %11, !dbg !16
  %18 = mul i32 %3, %12, !dbg !16
  %19 = sext i32 %15 to i64, !dbg !17
  %20 = getelementptr [2 x i8], ptr addrspace(1) %0, i64 %19, !dbg !17
  %21 = sext i32 %16 to i64, !dbg !17
  %22 = getelementptr [2 x i8], ptr addrspace(1) %0, i64 %21, !dbg !17
  %23 = sext i32 %17 to i64, !dbg !17
  %24 = getelementptr [2 x i8], ptr addrspace(1) %0, i64 %23, !dbg !17
  %25 = sext i32 %18 to i64, !dbg !17
  %26 = getelementptr [2 x i8], ptr addrspace(1) %0, i64 %25, !dbg !17
  %27 = icmp sgt i32 %3, 0, !dbg !18
  %28 = zext nneg i32 %14 to i64, !dbg !17
  %29 = getelementptr [2 x i8], ptr addrspace(1) %20, i64 %28, !dbg !17
  %30 = getelementptr [2 x i8], ptr addrspace(1) %22, i64 %28, !dbg !17
  %31 = getelementptr [2 x i8], ptr addrspace(1) %24, i64 %28, !dbg !17
  %32 = getelementptr [2 x i8], ptr addrspace(1) %26, i64 %28, !dbg !17
  %33 = shl nuw nsw i32 %7, 4, !dbg !19
  %34 = and i32 %33, 2032, !dbg !19
  %35 = shl nuw nsw i32 %7, 1, !dbg !19
  %36 = and i32 %35, 112, !dbg !19
  %37 = xor i32 %34, %36, !dbg !19
  %38 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %37, !dbg !19
  %39 = select i1 %27, i32 16, i32 0, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) %38, ptr addrspace(1) %29, i32 %39) #2, !dbg !19
  %40 = or disjoint i32 %37, 2048, !dbg !19
  %41 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %40, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %41, ptr addrspace(1) %30, i32 %39) #2, !dbg !19
  %42 = or disjoint i32 %37, 4096, !dbg !19
  %43 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %42, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %43, ptr addrspace(1) %31, i32 %39) #2, !dbg !19
  %44 = or disjoint i32 %37, 6144, !dbg !19
  %45 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %44, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %45, ptr addrspace(1) %32, i32 %39) #2, !dbg !19
  tail call void @llvm.nvvm.cp.async.commit.group(), !dbg !19
  %46 = shl nuw nsw i32 %8, 3, !dbg !20
  %47 = shl nuw nsw i32 %10, 6, !dbg !20
  %48 = shl nuw nsw i32 %11, 6, !dbg !20
  %49 = shl nuw nsw i32 %12, 6, !dbg !20
  %50 = zext nneg i32 %46 to i64, !dbg !21
  %51 = getelementptr [2 x i8], ptr addrspace(1) %1, i64 %50, !dbg !21
  %52 = zext nneg i32 %47 to i64, !dbg !21
  %53 = getelementptr [2 x i8], ptr addrspace(1) %1, i64 %52, !dbg !21
  %54 = zext nneg i32 %48 to i64, !dbg !21
  %55 = getelementptr [2 x i8], ptr addrspace(1) %1, i64 %54, !dbg !21
  %56 = zext nneg i32 %49 to i64, !dbg !21
  %57 = getelementptr [2 x i8], ptr addrspace(1) %1, i64 %56, !dbg !21
  %58 = getelementptr [2 x i8], ptr addrspace(1) %51, i64 %28, !dbg !21
  %59 = getelementptr [2 x i8], ptr addrspace(1) %53, i64 %28, !dbg !21
  %60 = getelementptr [2 x i8], ptr addrspace(1) %55, i64 %28, !dbg !21
  %61 = getelementptr [2 x i8], ptr addrspace(1) %57, i64 %28, !dbg !21
  %62 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 24576), i32 %37, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) %62, ptr addrspace(1) %58, i32 %39) #2, !dbg !22
  %63 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 24576), i32 %40, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %63, ptr addrspace(1) %59, i32 %39) #2, !dbg !22
  %64 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 24576), i32 %42, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %64, ptr addrspace(1) %60, i32 %39) #2, !dbg !22
  %65 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 24576), i32 %44, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %65, ptr addrspace(1) %61, i32 %39) #2, !dbg !22
  tail call void @llvm.nvvm.cp.async.commit.group(), !dbg !22
  %66 = icmp sgt i32 %3, 64, !dbg !18
  %67 = getelementptr i8, ptr addrspace(1) %20, i64 128, !dbg !17
  %68 = getelementptr i8, ptr addrspace(1) %22, i64 128, !dbg !17
  %69 = getelementptr i8, ptr addrspace(1) %24, i64 128, !dbg !17
  %70 = getelementptr i8, ptr addrspace(1) %26, i64 128, !dbg !17
  %71 = getelementptr [2 x i8], ptr addrspace(1) %67, i64 %28, !dbg !17
  %72 = getelementptr [2 x i8], ptr addrspace(1) %68, i64 %28, !dbg !17
  %73 = getelementptr [2 x i8], ptr addrspace(1) %69, i64 %28, !dbg !17
  %74 = getelementptr [2 x i8], ptr addrspace(1) %70, i64 %28, !dbg !17
  %75 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 8192), i32 %37, !dbg !19
  %76 = select i1 %66, i32 16, i32 0, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) %75, ptr addrspace(1) %71, i32 %76) #2, !dbg !19
  %77 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 8192), i32 %40, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %77, ptr addrspace(1) %72, i32 %76) #2, !dbg !19
  %78 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 8192), i32 %42, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %78, ptr addrspace(1) %73, i32 %76) #2, !dbg !19
  %79 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 8192), i32 %44, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %79, ptr addrspace(1) %74, i32 %76) #2, !dbg !19
  tail call void @llvm.nvvm.cp.async.commit.group(), !dbg !19
  %80 = getelementptr i8, ptr addrspace(1) %51, i64 8192, !dbg !21
  %81 = getelementptr i8, ptr addrspace(1) %51, i64 10240, !dbg !21
  %82 = getelementptr i8, ptr addrspace(1) %51, i64 12288, !dbg !21
  %83 = getelementptr i8, ptr addrspace(1) %51, i64 14336, !dbg !21
  %84 = getelementptr [2 x i8], ptr addrspace(1) %80, i64 %28, !dbg !21
  %85 = getelementptr [2 x i8], ptr addrspace(1) %81, i64 %28, !dbg !21
  %86 = getelementptr [2 x i8], ptr addrspace(1) %82, i64 %28, !dbg !21
  %87 = getelementptr [2 x i8], ptr addrspace(1) %83, i64 %28, !dbg !21
  %88 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 32768), i32 %37, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) %88, ptr addrspace(1) %84, i32 %76) #2, !dbg !22
  %89 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 32768), i32 %40, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %89, ptr addrspace(1) %85, i32 %76) #2, !dbg !22
  %90 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 32768), i32 %42, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %90, ptr addrspace(1) %86, i32 %76) #2, !dbg !22
  %91 = getelementptr inbounds nuw i8, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 32768), i32 %44, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %91, ptr addrspace(1) %87, i32 %76) #2, !dbg !22
  tail call void @llvm.nvvm.cp.async.commit.group(), !dbg !22
  %invariant.gep70 = getelementptr [2 x i8], ptr addrspace(1) %1, i64 %28, !dbg !18
  br i1 %27, label %.lr.ph, label %._crit_edge, !dbg !18

.lr.ph:                                           ; preds = %6
  %92 = add nsw i32 %3, -128
  br label %93, !dbg !18

93:                                               ; preds = %.lr.ph, %93
  %94 = phi i32 [ -1, %.lr.ph ], [ %132, %93 ]
  %95 = phi i32 [ 1, %.lr.ph ], [ %331, %93 ]
  %96 = phi float [ 0.000000e+00, %.lr.ph ], [ %297, %93 ]
  %97 = phi float [ 0.000000e+00, %.lr.ph ], [ %298, %93 ]
  %98 = phi float [ 0.000000e+00, %.lr.ph ], [ %299, %93 ]
  %99 = phi float [ 0.000000e+00, %.lr.ph ], [ %300, %93 ]
  %100 = phi float [ 0.000000e+00, %.lr.ph ], [ %301, %93 ]
  %101 = phi float [ 0.000000e+00, %.lr.ph ], [ %302, %93 ]
  %102 = phi float [ 0.000000e+00, %.lr.ph ], [ %303, %93 ]
  %103 = phi float [ 0.000000e+00, %.lr.ph ], [ %304, %93 ]
  %104 = phi float [ 0.000000e+00, %.lr.ph ], [ %305, %93 ]
  %105 = phi float [ 0.000000e+00, %.lr.ph ], [ %306, %93 ]
  %106 = phi float [ 0.000000e+00, %.lr.ph ], [ %307, %93 ]
  %107 = phi float [ 0.000000e+00, %.lr.ph ], [ %308, %93 ]
  %108 = phi float [ 0.000000e+00, %.lr.ph ], [ %309, %93 ]
  %109 = phi float [ 0.000000e+00, %.lr.ph ], [ %310, %93 ]
  %110 = phi float [ 0.000000e+00, %.lr.ph ], [ %311, %93 ]
  %111 = phi float [ 0.000000e+00, %.lr.ph ], [ %312, %93 ]
  %112 = phi float [ 0.000000e+00, %.lr.ph ], [ %313, %93 ]
  %113 = phi float [ 0.000000e+00, %.lr.ph ], [ %314, %93 ]
  %114 = phi float [ 0.000000e+00, %.lr.ph ], [ %315, %93 ]
  %115 = phi float [ 0.000000e+00, %.lr.ph ], [ %316, %93 ]
  %116 = phi float [ 0.000000e+00, %.lr.ph ], [ %317, %93 ]
  %117 = phi float [ 0.000000e+00, %.lr.ph ], [ %318, %93 ]
  %118 = phi float [ 0.000000e+00, %.lr.ph ], [ %319, %93 ]
  %119 = phi float [ 0.000000e+00, %.lr.ph ], [ %320, %93 ]
  %120 = phi float [ 0.000000e+00, %.lr.ph ], [ %321, %93 ]
  %121 = phi float [ 0.000000e+00, %.lr.ph ], [ %322, %93 ]
  %122 = phi float [ 0.000000e+00, %.lr.ph ], [ %323, %93 ]
  %123 = phi float [ 0.000000e+00, %.lr.ph ], [ %324, %93 ]
  %124 = phi float [ 0.000000e+00, %.lr.ph ], [ %325, %93 ]
  %125 = phi float [ 0.000000e+00, %.lr.ph ], [ %326, %93 ]
  %126 = phi float [ 0.000000e+00, %.lr.ph ], [ %327, %93 ]
  %127 = phi float [ 0.000000e+00, %.lr.ph ], [ %328, %93 ]
  %128 = phi i32 [ 0, %.lr.ph ], [ %358, %93 ]
  %129 = icmp slt i32 %128, %92, !dbg !18
  %130 = add i32 %94, 1, !dbg !18
  %131 = icmp sgt i32 %130, 2, !dbg !18
  %132 = select i1 %131, i32 0, i32 %130, !dbg !18
  tail call void @llvm.nvvm.cp.async.wait.group(i32 2), !dbg !19
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !19
  %133 = shl i32 %132, 12, !dbg !19
  %134 = getelementptr [2 x i8], ptr addrspace(3) @global_smem, i32 %133, !dbg !19
  %135 = getelementptr [2 x i8], ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 24576), i32 %133, !dbg !22
  tail call void @llvm.nvvm.fence.proxy.async.shared_cta(), !dbg !23
  %136 = ptrtoint ptr addrspace(3) %134 to i32, !dbg !23
  %137 = lshr exact i32 %136, 4, !dbg !23
  %138 = and i32 %137, 32767, !dbg !23
  %139 = ptrtoint ptr addrspace(3) %135 to i32, !dbg !23
  %140 = lshr exact i32 %139, 4, !dbg !23
  %141 = and i32 %140, 32767, !dbg !23
  tail call void @llvm.nvvm.wgmma.fence.sync.aligned(), !dbg !23
  %142 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %138, i64 0, !dbg !23
  %143 = bitcast <2 x i32> %142 to i64, !dbg !23
  %144 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %141, i64 0, !dbg !23
  %145 = bitcast <2 x i32> %144 to i64, !dbg !23
  %146 = tail call { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } asm sideeffect "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {$0,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,$25,$26,$27,$28,$29,$30,$31}, $64, $65, $66, 1, 1, 0, 1;", "=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,l,l,b"(float %96, float %97, float %98, float %99, float %100, float %101, float %102, float %103, float %104, float %105, float %106, float %107, float %108, float %109, float %110, float %111, float %112, float %113, float %114, float %115, float %116, float %117, float %118, float %119, float %120, float %121, float %122, float %123, float %124, float %125, float %126, float %127, i64 %143, i64 %145, i1 true) #2, !dbg !23
  %147 = add nuw nsw i32 %138, 2, !dbg !23
  %148 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %147, i64 0, !dbg !23
  %149 = bitcast <2 x i32> %148 to i64, !dbg !23
  %150 = add nuw nsw i32 %141, 128, !dbg !23
  %151 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %150, i64 0, !dbg !23
  %152 = bitcast <2 x i32> %151 to i64, !dbg !23
  %153 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 0, !dbg !23
  %154 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 1, !dbg !23
  %155 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 2, !dbg !23
  %156 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 3, !dbg !23
  %157 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 4, !dbg !23
  %158 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 5, !dbg !23
  %159 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 6, !dbg !23
  %160 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 7, !dbg !23
  %161 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 8, !dbg !23
  %162 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 9, !dbg !23
  %163 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 10, !dbg !23
  %164 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 11, !dbg !23
  %165 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 12, !dbg !23
  %166 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 13, !dbg !23
  %167 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 14, !dbg !23
  %168 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 15, !dbg !23
  %169 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 16, !dbg !23
  %170 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 17, !dbg !23
  %171 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 18, !dbg !23
  %172 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 19, !dbg !23
  %173 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 20, !dbg !23
  %174 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 21, !dbg !23
  %175 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 22, !dbg !23
  %176 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 23, !dbg !23
  %177 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 24, !dbg !23
  %178 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 25, !dbg !23
  %179 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 26, !dbg !23
  %180 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 27, !dbg !23
  %181 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 28, !dbg !23
  %182 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 29, !dbg !23
  %183 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 30, !dbg !23
  %184 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %146, 31, !dbg !23
  %185 = tail call { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } asm sideeffect "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {$0,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,$25,$26,$27,$28,$29,$30,$31}, $64, $65, $66, 1, 1, 0, 1;", "=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,l,l,b"(float %153, float %154, float %155, float %156, float %157, float %158, float %159, float %160, float %161, float %162, float %163, float %164, float %165, float %166, float %167, float %168, float %169, float %170, float %171, float %172, float %173, float %174, float %175, float %176, float %177, float %178, float %179, float %180, float %181, float %182, float %183, float %184, i64 %149, i64 %152, i1 true) #2, !dbg !23
  %186 = add nuw nsw i32 %138, 4, !dbg !23
  %187 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %186, i64 0, !dbg !23
  %188 = bitcast <2 x i32> %187 to i64, !dbg !23
  %189 = add nuw nsw i32 %141, 256, !dbg !23
  %190 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %189, i64 0, !dbg !23
  %191 = bitcast <2 x i32> %190 to i64, !dbg !23
  %192 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 0, !dbg !23
  %193 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 1, !dbg !23
  %194 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 2, !dbg !23
  %195 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 3, !dbg !23
  %196 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 4, !dbg !23
  %197 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 5, !dbg !23
  %198 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 6, !dbg !23
  %199 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 7, !dbg !23
  %200 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 8, !dbg !23
  %201 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 9, !dbg !23
  %202 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 10, !dbg !23
  %203 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 11, !dbg !23
  %204 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 12, !dbg !23
  %205 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 13, !dbg !23
  %206 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 14, !dbg !23
  %207 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 15, !dbg !23
  %208 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 16, !dbg !23
  %209 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 17, !dbg !23
  %210 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 18, !dbg !23
  %211 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 19, !dbg !23
  %212 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 20, !dbg !23
  %213 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 21, !dbg !23
  %214 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 22, !dbg !23
  %215 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 23, !dbg !23
  %216 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 24, !dbg !23
  %217 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 25, !dbg !23
  %218 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 26, !dbg !23
  %219 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 27, !dbg !23
  %220 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 28, !dbg !23
  %221 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 29, !dbg !23
  %222 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 30, !dbg !23
  %223 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %185, 31, !dbg !23
  %224 = tail call { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } asm sideeffect "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {$0,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,$25,$26,$27,$28,$29,$30,$31}, $64, $65, $66, 1, 1, 0, 1;", "=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,l,l,b"(float %192, float %193, float %194, float %195, float %196, float %197, float %198, float %199, float %200, float %201, float %202, float %203, float %204, float %205, float %206, float %207, float %208, float %209, float %210, float %211, float %212, float %213, float %214, float %215, float %216, float %217, float %218, float %219, float %220, float %221, float %222, float %223, i64 %188, i64 %191, i1 true) #2, !dbg !23
  %225 = add nuw nsw i32 %138, 6, !dbg !23
  %226 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %225, i64 0, !dbg !23
  %227 = bitcast <2 x i32> %226 to i64, !dbg !23
  %228 = add nuw nsw i32 %141, 384, !dbg !23
  %229 = insertelement <2 x i32> <i32 poison, i32 1073741888>, i32 %228, i64 0, !dbg !23
  %230 = bitcast <2 x i32> %229 to i64, !dbg !23
  %231 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 0, !dbg !23
  %232 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 1, !dbg !23
  %233 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 2, !dbg !23
  %234 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 3, !dbg !23
  %235 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 4, !dbg !23
  %236 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 5, !dbg !23
  %237 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 6, !dbg !23
  %238 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 7, !dbg !23
  %239 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 8, !dbg !23
  %240 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 9, !dbg !23
  %241 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 10, !dbg !23
  %242 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 11, !dbg !23
  %243 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 12, !dbg !23
  %244 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 13, !dbg !23
  %245 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 14, !dbg !23
  %246 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 15, !dbg !23
  %247 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 16, !dbg !23
  %248 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 17, !dbg !23
  %249 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 18, !dbg !23
  %250 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 19, !dbg !23
  %251 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 20, !dbg !23
  %252 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 21, !dbg !23
  %253 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 22, !dbg !23
  %254 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 23, !dbg !23
  %255 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 24, !dbg !23
  %256 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 25, !dbg !23
  %257 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 26, !dbg !23
  %258 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 27, !dbg !23
  %259 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 28, !dbg !23
  %260 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 29, !dbg !23
  %261 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 30, !dbg !23
  %262 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %224, 31, !dbg !23
  %263 = tail call { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } asm sideeffect "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {$0,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,$25,$26,$27,$28,$29,$30,$31}, $64, $65, $66, 1, 1, 0, 1;", "=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,l,l,b"(float %231, float %232, float %233, float %234, float %235, float %236, float %237, float %238, float %239, float %240, float %241, float %242, float %243, float %244, float %245, float %246, float %247, float %248, float %249, float %250, float %251, float %252, float %253, float %254, float %255, float %256, float %257, float %258, float %259, float %260, float %261, float %262, i64 %227, i64 %230, i1 true) #2, !dbg !23
  %264 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 0, !dbg !23
  %265 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 1, !dbg !23
  %266 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 2, !dbg !23
  %267 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 3, !dbg !23
  %268 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 4, !dbg !23
  %269 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 5, !dbg !23
  %270 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 6, !dbg !23
  %271 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 7, !dbg !23
  %272 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 8, !dbg !23
  %273 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 9, !dbg !23
  %274 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 10, !dbg !23
  %275 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 11, !dbg !23
  %276 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 12, !dbg !23
  %277 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 13, !dbg !23
  %278 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 14, !dbg !23
  %279 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 15, !dbg !23
  %280 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 16, !dbg !23
  %281 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 17, !dbg !23
  %282 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 18, !dbg !23
  %283 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 19, !dbg !23
  %284 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 20, !dbg !23
  %285 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 21, !dbg !23
  %286 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 22, !dbg !23
  %287 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 23, !dbg !23
  %288 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 24, !dbg !23
  %289 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 25, !dbg !23
  %290 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 26, !dbg !23
  %291 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 27, !dbg !23
  %292 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 28, !dbg !23
  %293 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 29, !dbg !23
  %294 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 30, !dbg !23
  %295 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %263, 31, !dbg !23
  tail call void @llvm.nvvm.wgmma.commit_group.sync.aligned(), !dbg !23
  %296 = tail call { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } asm sideeffect "// wait for regs: $0,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,$25,$26,$27,$28,$29,$30,$31,$32,$33,$34,$35,$36,$37\0A\09wgmma.wait_group.sync.aligned 1;", "=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=l,=r,=r,=l,=r,=r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37"(float %264, float %265, float %266, float %267, float %268, float %269, float %270, float %271, float %272, float %273, float %274, float %275, float %276, float %277, float %278, float %279, float %280, float %281, float %282, float %283, float %284, float %285, float %286, float %287, float %288, float %289, float %290, float %291, float %292, float %293, float %294, float %295, ptr addrspace(3) %134, i32 0, i32 0, ptr addrspace(3) %135, i32 0, i32 0) #2, !dbg !23
  %297 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 0, !dbg !23
  %298 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 1, !dbg !23
  %299 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 2, !dbg !23
  %300 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 3, !dbg !23
  %301 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 4, !dbg !23
  %302 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 5, !dbg !23
  %303 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 6, !dbg !23
  %304 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 7, !dbg !23
  %305 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 8, !dbg !23
  %306 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 9, !dbg !23
  %307 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 10, !dbg !23
  %308 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 11, !dbg !23
  %309 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 12, !dbg !23
  %310 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 13, !dbg !23
  %311 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 14, !dbg !23
  %312 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 15, !dbg !23
  %313 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 16, !dbg !23
  %314 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 17, !dbg !23
  %315 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 18, !dbg !23
  %316 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 19, !dbg !23
  %317 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 20, !dbg !23
  %318 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 21, !dbg !23
  %319 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 22, !dbg !23
  %320 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 23, !dbg !23
  %321 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 24, !dbg !23
  %322 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 25, !dbg !23
  %323 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 26, !dbg !23
  %324 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 27, !dbg !23
  %325 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 28, !dbg !23
  %326 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 29, !dbg !23
  %327 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 30, !dbg !23
  %328 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, ptr addrspace(3), i32, i32, ptr addrspace(3), i32, i32 } %296, 31, !dbg !23
  %329 = add i32 %95, 1, !dbg !18
  %330 = icmp sgt i32 %329, 2, !dbg !18
  %331 = select i1 %330, i32 0, i32 %329, !dbg !18
  %332 = add i32 %128, 128, !dbg !18
  %333 = sext i32 %332 to i64, !dbg !17
  %gep = getelementptr [2 x i8], ptr addrspace(1) %29, i64 %333, !dbg !17
  %gep65 = getelementptr [2 x i8], ptr addrspace(1) %30, i64 %333, !dbg !17
  %gep67 = getelementptr [2 x i8], ptr addrspace(1) %31, i64 %333, !dbg !17
  %gep69 = getelementptr [2 x i8], ptr addrspace(1) %32, i64 %333, !dbg !17
  %334 = shl i32 %331, 12, !dbg !19
  %335 = getelementptr [2 x i8], ptr addrspace(3) @global_smem, i32 %334, !dbg !19
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !19
  %336 = getelementptr inbounds nuw i8, ptr addrspace(3) %335, i32 %37, !dbg !19
  %337 = select i1 %129, i32 16, i32 0, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) %336, ptr addrspace(1) %gep, i32 %337) #2, !dbg !19
  %338 = getelementptr inbounds nuw i8, ptr addrspace(3) %335, i32 %40, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %338, ptr addrspace(1) %gep65, i32 %337) #2, !dbg !19
  %339 = getelementptr inbounds nuw i8, ptr addrspace(3) %335, i32 %42, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %339, ptr addrspace(1) %gep67, i32 %337) #2, !dbg !19
  %340 = getelementptr inbounds nuw i8, ptr addrspace(3) %335, i32 %44, !dbg !19
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %340, ptr addrspace(1) %gep69, i32 %337) #2, !dbg !19
  tail call void @llvm.nvvm.cp.async.commit.group(), !dbg !19
  %341 = or disjoint i32 %332, %9, !dbg !24
  %342 = or disjoint i32 %332, %10, !dbg !24
  %343 = or disjoint i32 %332, %11, !dbg !24
  %344 = or disjoint i32 %332, %12, !dbg !24
  %345 = shl i32 %341, 6, !dbg !20
  %346 = shl i32 %342, 6, !dbg !20
  %347 = shl i32 %343, 6, !dbg !20
  %348 = shl i32 %344, 6, !dbg !20
  %349 = sext i32 %345 to i64, !dbg !21
  %350 = sext i32 %346 to i64, !dbg !21
  %351 = sext i32 %347 to i64, !dbg !21
  %352 = sext i32 %348 to i64, !dbg !21
  %gep71 = getelementptr [2 x i8], ptr addrspace(1) %invariant.gep70, i64 %349, !dbg !21
  %gep73 = getelementptr [2 x i8], ptr addrspace(1) %invariant.gep70, i64 %350, !dbg !21
  %gep75 = getelementptr [2 x i8], ptr addrspace(1) %invariant.gep70, i64 %351, !dbg !21
  %gep77 = getelementptr [2 x i8], ptr addrspace(1) %invariant.gep70, i64 %352, !dbg !21
  %353 = getelementptr [2 x i8], ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @global_smem, i32 24576), i32 %334, !dbg !22
  %354 = getelementptr inbounds nuw i8, ptr addrspace(3) %353, i32 %37, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) %354, ptr addrspace(1) %gep71, i32 %337) #2, !dbg !22
  %355 = getelementptr inbounds nuw i8, ptr addrspace(3) %353, i32 %40, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %355, ptr addrspace(1) %gep73, i32 %337) #2, !dbg !22
  %356 = getelementptr inbounds nuw i8, ptr addrspace(3) %353, i32 %42, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %356, ptr addrspace(1) %gep75, i32 %337) #2, !dbg !22
  %357 = getelementptr inbounds nuw i8, ptr addrspace(3) %353, i32 %44, !dbg !22
  tail call void asm sideeffect "cp.async.cg.shared.global [ $0 + 0 ], [ $1 + 0 ], 0x10, $2;", "r,l,r"(ptr addrspace(3) nonnull %357, ptr addrspace(1) %gep77, i32 %337) #2, !dbg !22
  tail call void @llvm.nvvm.cp.async.commit.group(), !dbg !22
  %358 = add i32 %128, 64, !dbg !18
  %359 = icmp slt i32 %358, %3, !dbg !18
  br i1 %359, label %93, label %._crit_edge, !dbg !18

._crit_edge:                                      ; preds = %93, %6
  %360 = phi float [ 0.000000e+00, %6 ], [ %297, %93 ]
  %361 = phi float [ 0.000000e+00, %6 ], [ %298, %93 ]
  %362 = phi float [ 0.000000e+00, %6 ], [ %299, %93 ]
  %363 = phi float [ 0.000000e+00, %6 ], [ %300, %93 ]
  %364 = phi float [ 0.000000e+00, %6 ], [ %301, %93 ]
  %365 = phi float [ 0.000000e+00, %6 ], [ %302, %93 ]
  %366 = phi float [ 0.000000e+00, %6 ], [ %303, %93 ]
  %367 = phi float [ 0.000000e+00, %6 ], [ %304, %93 ]
  %368 = phi float [ 0.000000e+00, %6 ], [ %305, %93 ]
  %369 = phi float [ 0.000000e+00, %6 ], [ %306, %93 ]
  %370 = phi float [ 0.000000e+00, %6 ], [ %307, %93 ]
  %371 = phi float [ 0.000000e+00, %6 ], [ %308, %93 ]
  %372 = phi float [ 0.000000e+00, %6 ], [ %309, %93 ]
  %373 = phi float [ 0.000000e+00, %6 ], [ %310, %93 ]
  %374 = phi float [ 0.000000e+00, %6 ], [ %311, %93 ]
  %375 = phi float [ 0.000000e+00, %6 ], [ %312, %93 ]
  %376 = phi float [ 0.000000e+00, %6 ], [ %313, %93 ]
  %377 = phi float [ 0.000000e+00, %6 ], [ %314, %93 ]
  %378 = phi float [ 0.000000e+00, %6 ], [ %315, %93 ]
  %379 = phi float [ 0.000000e+00, %6 ], [ %316, %93 ]
  %380 = phi float [ 0.000000e+00, %6 ], [ %317, %93 ]
  %381 = phi float [ 0.000000e+00, %6 ], [ %318, %93 ]
  %382 = phi float [ 0.000000e+00, %6 ], [ %319, %93 ]
  %383 = phi float [ 0.000000e+00, %6 ], [ %320, %93 ]
  %384 = phi float [ 0.000000e+00, %6 ], [ %321, %93 ]
  %385 = phi float [ 0.000000e+00, %6 ], [ %322, %93 ]
  %386 = phi float [ 0.000000e+00, %6 ], [ %323, %93 ]
  %387 = phi float [ 0.000000e+00, %6 ], [ %324, %93 ]
  %388 = phi float [ 0.000000e+00, %6 ], [ %325, %93 ]
  %389 = phi float [ 0.000000e+00, %6 ], [ %326, %93 ]
  %390 = phi float [ 0.000000e+00, %6 ], [ %327, %93 ]
  %391 = phi float [ 0.000000e+00, %6 ], [ %328, %93 ]
  %392 = shl nuw nsw i32 %7, 2, !dbg !15
  %393 = and i32 %392, 60, !dbg !15
  %394 = tail call { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } asm sideeffect "// wait for regs: $0,$1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,$25,$26,$27,$28,$29,$30,$31\0A\09wgmma.wait_group.sync.aligned 0;", "=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,=f,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"(float %360, float %361, float %362, float %363, float %364, float %365, float %366, float %367, float %368, float %369, float %370, float %371, float %372, float %373, float %374, float %375, float %376, float %377, float %378, float %379, float %380, float %381, float %382, float %383, float %384, float %385, float %386, float %387, float %388, float %389, float %390, float %391) #2, !dbg !18
  tail call void @llvm.nvvm.cp.async.wait.group(i32 0), !dbg !18
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !18
  %395 = shl nuw nsw i32 %7, 2, !dbg !25
  %396 = and i32 %395, 448, !dbg !25
  %397 = and i32 %395, 448, !dbg !25
  %398 = zext nneg i32 %397 to i64, !dbg !26
  %399 = getelementptr [4 x i8], ptr addrspace(1) %2, i64 %398, !dbg !26
  %400 = getelementptr i8, ptr addrspace(1) %399, i64 2048, !dbg !26
  %401 = getelementptr i8, ptr addrspace(1) %399, i64 4096, !dbg !26
  %402 = getelementptr i8, ptr addrspace(1) %399, i64 6144, !dbg !26
  %403 = getelementptr i8, ptr addrspace(1) %399, i64 8192, !dbg !26
  %404 = getelementptr i8, ptr addrspace(1) %399, i64 10240, !dbg !26
  %405 = getelementptr i8, ptr addrspace(1) %399, i64 12288, !dbg !26
  %406 = zext nneg i32 %396 to i64, !dbg !26
  %407 = getelementptr [4 x i8], ptr addrspace(1) %2, i64 %406, !dbg !26
  %408 = getelementptr i8, ptr addrspace(1) %407, i64 14336, !dbg !26
  %409 = zext nneg i32 %393 to i64, !dbg !26
  %410 = getelementptr [4 x i8], ptr addrspace(1) %399, i64 %409, !dbg !26
  %411 = getelementptr [4 x i8], ptr addrspace(1) %400, i64 %409, !dbg !26
  %412 = getelementptr [4 x i8], ptr addrspace(1) %401, i64 %409, !dbg !26
  %413 = getelementptr [4 x i8], ptr addrspace(1) %402, i64 %409, !dbg !26
  %414 = getelementptr [4 x i8], ptr addrspace(1) %403, i64 %409, !dbg !26
  %415 = getelementptr [4 x i8], ptr addrspace(1) %404, i64 %409, !dbg !26
  %416 = getelementptr [4 x i8], ptr addrspace(1) %405, i64 %409, !dbg !26
  %417 = getelementptr [4 x i8], ptr addrspace(1) %408, i64 %409, !dbg !26
  %418 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 0, !dbg !27
  %419 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 1, !dbg !27
  %420 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 2, !dbg !27
  %421 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 3, !dbg !27
  %422 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 4, !dbg !27
  %423 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 5, !dbg !27
  %424 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 6, !dbg !27
  %425 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 7, !dbg !27
  %426 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 8, !dbg !27
  %427 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 9, !dbg !27
  %428 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 10, !dbg !27
  %429 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 11, !dbg !27
  %430 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 12, !dbg !27
  %431 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 13, !dbg !27
  %432 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 14, !dbg !27
  %433 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 15, !dbg !27
  %434 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 16, !dbg !27
  %435 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 17, !dbg !27
  %436 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 18, !dbg !27
  %437 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 19, !dbg !27
  %438 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 20, !dbg !27
  %439 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 21, !dbg !27
  %440 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 22, !dbg !27
  %441 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 23, !dbg !27
  %442 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 24, !dbg !27
  %443 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 25, !dbg !27
  %444 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 26, !dbg !27
  %445 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 27, !dbg !27
  %446 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 28, !dbg !27
  %447 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 29, !dbg !27
  %448 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 30, !dbg !27
  %449 = extractvalue { float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float, float } %394, 31, !dbg !27
  %450 = shl nuw nsw i32 %8, 4, !dbg !27
  %451 = and i32 %7, 1, !dbg !27
  %452 = icmp eq i32 %451, 0, !dbg !27
  %453 = select i1 %452, i32 0, i32 8256, !dbg !27
  %454 = shl nuw nsw i32 %7, 3, !dbg !27
  %455 = and i32 %454, 16, !dbg !27
  %456 = and i32 %7, 4, !dbg !27
  %457 = icmp eq i32 %456, 0, !dbg !27
  %458 = select i1 %457, i32 0, i32 4128, !dbg !27
  %459 = or disjoint i32 %453, %450, !dbg !27
  %460 = or disjoint i32 %455, %458, !dbg !27
  %461 = or disjoint i32 %459, %460, !dbg !27
  %462 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %461, !dbg !27
  %463 = insertelement <4 x float> poison, float %418, i64 0, !dbg !27
  %464 = insertelement <4 x float> %463, float %419, i64 1, !dbg !27
  %465 = insertelement <4 x float> %464, float %420, i64 2, !dbg !27
  %466 = insertelement <4 x float> %465, float %421, i64 3, !dbg !27
  store <4 x float> %466, ptr addrspace(3) %462, align 16, !dbg !27
  %467 = getelementptr inbounds nuw i8, ptr addrspace(3) %462, i32 2048, !dbg !27
  %468 = insertelement <4 x float> poison, float %434, i64 0, !dbg !27
  %469 = insertelement <4 x float> %468, float %435, i64 1, !dbg !27
  %470 = insertelement <4 x float> %469, float %436, i64 2, !dbg !27
  %471 = insertelement <4 x float> %470, float %437, i64 3, !dbg !27
  store <4 x float> %471, ptr addrspace(3) %467, align 16, !dbg !27
  %472 = xor i32 %461, 32, !dbg !27
  %473 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %472, !dbg !27
  %474 = insertelement <4 x float> poison, float %422, i64 0, !dbg !27
  %475 = insertelement <4 x float> %474, float %423, i64 1, !dbg !27
  %476 = insertelement <4 x float> %475, float %424, i64 2, !dbg !27
  %477 = insertelement <4 x float> %476, float %425, i64 3, !dbg !27
  store <4 x float> %477, ptr addrspace(3) %473, align 16, !dbg !27
  %478 = getelementptr inbounds nuw i8, ptr addrspace(3) %473, i32 2048, !dbg !27
  %479 = insertelement <4 x float> poison, float %438, i64 0, !dbg !27
  %480 = insertelement <4 x float> %479, float %439, i64 1, !dbg !27
  %481 = insertelement <4 x float> %480, float %440, i64 2, !dbg !27
  %482 = insertelement <4 x float> %481, float %441, i64 3, !dbg !27
  store <4 x float> %482, ptr addrspace(3) %478, align 16, !dbg !27
  %483 = xor i32 %461, 64, !dbg !27
  %484 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %483, !dbg !27
  %485 = insertelement <4 x float> poison, float %426, i64 0, !dbg !27
  %486 = insertelement <4 x float> %485, float %427, i64 1, !dbg !27
  %487 = insertelement <4 x float> %486, float %428, i64 2, !dbg !27
  %488 = insertelement <4 x float> %487, float %429, i64 3, !dbg !27
  store <4 x float> %488, ptr addrspace(3) %484, align 16, !dbg !27
  %489 = getelementptr inbounds nuw i8, ptr addrspace(3) %484, i32 2048, !dbg !27
  %490 = insertelement <4 x float> poison, float %442, i64 0, !dbg !27
  %491 = insertelement <4 x float> %490, float %443, i64 1, !dbg !27
  %492 = insertelement <4 x float> %491, float %444, i64 2, !dbg !27
  %493 = insertelement <4 x float> %492, float %445, i64 3, !dbg !27
  store <4 x float> %493, ptr addrspace(3) %489, align 16, !dbg !27
  %494 = xor i32 %461, 96, !dbg !27
  %495 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %494, !dbg !27
  %496 = insertelement <4 x float> poison, float %430, i64 0, !dbg !27
  %497 = insertelement <4 x float> %496, float %431, i64 1, !dbg !27
  %498 = insertelement <4 x float> %497, float %432, i64 2, !dbg !27
  %499 = insertelement <4 x float> %498, float %433, i64 3, !dbg !27
  store <4 x float> %499, ptr addrspace(3) %495, align 16, !dbg !27
  %500 = getelementptr inbounds nuw i8, ptr addrspace(3) %495, i32 2048, !dbg !27
  %501 = insertelement <4 x float> poison, float %446, i64 0, !dbg !27
  %502 = insertelement <4 x float> %501, float %447, i64 1, !dbg !27
  %503 = insertelement <4 x float> %502, float %448, i64 2, !dbg !27
  %504 = insertelement <4 x float> %503, float %449, i64 3, !dbg !27
  store <4 x float> %504, ptr addrspace(3) %500, align 16, !dbg !27
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !27
  %505 = shl nuw nsw i32 %13, 4, !dbg !27
  %506 = and i32 %392, 384, !dbg !27
  %507 = shl nuw nsw i32 %7, 8, !dbg !27
  %508 = and i32 %507, 2048, !dbg !27
  %509 = and i32 %7, 16, !dbg !27
  %510 = icmp eq i32 %509, 0, !dbg !27
  %511 = select i1 %510, i32 0, i32 4128, !dbg !27
  %512 = or disjoint i32 %505, %506, !dbg !27
  %513 = xor i32 %512, %511, !dbg !27
  %514 = or disjoint i32 %513, %508, !dbg !27
  %515 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %514, !dbg !27
  %516 = load <4 x i32>, ptr addrspace(3) %515, align 16, !dbg !27
  %517 = getelementptr inbounds nuw i8, ptr addrspace(3) %515, i32 512, !dbg !27
  %518 = load <4 x i32>, ptr addrspace(3) %517, align 16, !dbg !27
  %519 = getelementptr inbounds nuw i8, ptr addrspace(3) %515, i32 1024, !dbg !27
  %520 = load <4 x i32>, ptr addrspace(3) %519, align 16, !dbg !27
  %521 = getelementptr inbounds nuw i8, ptr addrspace(3) %515, i32 1536, !dbg !27
  %522 = load <4 x i32>, ptr addrspace(3) %521, align 16, !dbg !27
  %523 = xor i32 %514, 8256, !dbg !27
  %524 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %523, !dbg !27
  %525 = load <4 x i32>, ptr addrspace(3) %524, align 16, !dbg !27
  %526 = getelementptr inbounds nuw i8, ptr addrspace(3) %524, i32 512, !dbg !27
  %527 = load <4 x i32>, ptr addrspace(3) %526, align 16, !dbg !27
  %528 = getelementptr inbounds nuw i8, ptr addrspace(3) %524, i32 1024, !dbg !27
  %529 = load <4 x i32>, ptr addrspace(3) %528, align 16, !dbg !27
  %530 = getelementptr inbounds nuw i8, ptr addrspace(3) %524, i32 1536, !dbg !27
  %531 = load <4 x i32>, ptr addrspace(3) %530, align 16, !dbg !27
  %.extract = extractelement <4 x i32> %516, i64 0, !dbg !27
  %.extract33 = extractelement <4 x i32> %516, i64 1, !dbg !27
  %.extract34 = extractelement <4 x i32> %525, i64 0, !dbg !27
  %.extract35 = extractelement <4 x i32> %525, i64 1, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract, i32 %.extract33, i32 %.extract34, i32 %.extract35, ptr addrspace(1) %410) #2, !dbg !27
  %.extract36 = extractelement <4 x i32> %516, i64 2, !dbg !27
  %.extract37 = extractelement <4 x i32> %516, i64 3, !dbg !27
  %.extract38 = extractelement <4 x i32> %525, i64 2, !dbg !27
  %.extract39 = extractelement <4 x i32> %525, i64 3, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract36, i32 %.extract37, i32 %.extract38, i32 %.extract39, ptr addrspace(1) %411) #2, !dbg !27
  %.extract40 = extractelement <4 x i32> %518, i64 0, !dbg !27
  %.extract41 = extractelement <4 x i32> %518, i64 1, !dbg !27
  %.extract42 = extractelement <4 x i32> %527, i64 0, !dbg !27
  %.extract43 = extractelement <4 x i32> %527, i64 1, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract40, i32 %.extract41, i32 %.extract42, i32 %.extract43, ptr addrspace(1) %412) #2, !dbg !27
  %.extract44 = extractelement <4 x i32> %518, i64 2, !dbg !27
  %.extract45 = extractelement <4 x i32> %518, i64 3, !dbg !27
  %.extract46 = extractelement <4 x i32> %527, i64 2, !dbg !27
  %.extract47 = extractelement <4 x i32> %527, i64 3, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract44, i32 %.extract45, i32 %.extract46, i32 %.extract47, ptr addrspace(1) %413) #2, !dbg !27
  %.extract48 = extractelement <4 x i32> %520, i64 0, !dbg !27
  %.extract49 = extractelement <4 x i32> %520, i64 1, !dbg !27
  %.extract50 = extractelement <4 x i32> %529, i64 0, !dbg !27
  %.extract51 = extractelement <4 x i32> %529, i64 1, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract48, i32 %.extract49, i32 %.extract50, i32 %.extract51, ptr addrspace(1) %414) #2, !dbg !27
  %.extract52 = extractelement <4 x i32> %520, i64 2, !dbg !27
  %.extract53 = extractelement <4 x i32> %520, i64 3, !dbg !27
  %.extract54 = extractelement <4 x i32> %529, i64 2, !dbg !27
  %.extract55 = extractelement <4 x i32> %529, i64 3, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract52, i32 %.extract53, i32 %.extract54, i32 %.extract55, ptr addrspace(1) %415) #2, !dbg !27
  %.extract56 = extractelement <4 x i32> %522, i64 0, !dbg !27
  %.extract57 = extractelement <4 x i32> %522, i64 1, !dbg !27
  %.extract58 = extractelement <4 x i32> %531, i64 0, !dbg !27
  %.extract59 = extractelement <4 x i32> %531, i64 1, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract56, i32 %.extract57, i32 %.extract58, i32 %.extract59, ptr addrspace(1) %416) #2, !dbg !27
  %.extract60 = extractelement <4 x i32> %522, i64 2, !dbg !27
  %.extract61 = extractelement <4 x i32> %522, i64 3, !dbg !27
  %.extract62 = extractelement <4 x i32> %531, i64 2, !dbg !27
  %.extract63 = extractelement <4 x i32> %531, i64 3, !dbg !27
  tail call void asm sideeffect "st.global.v4.b32 [ $4 + 0 ], { $0, $1, $2, $3 };", "r,r,r,r,l"(i32 %.extract60, i32 %.extract61, i32 %.extract62, i32 %.extract63, ptr addrspace(1) %417) #2, !dbg !27
  ret void, !dbg !28
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: nounwind
declare void @llvm.nvvm.cp.async.commit.group() #2

; Function Attrs: nounwind
declare void @llvm.nvvm.cp.async.wait.group(i32 immarg) #2

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #3

; Function Attrs: nocallback nounwind
declare void @llvm.nvvm.fence.proxy.async.shared_cta() #4

; Function Attrs: convergent nounwind
declare void @llvm.nvvm.wgmma.fence.sync.aligned() #5

; Function Attrs: convergent nounwind
declare void @llvm.nvvm.wgmma.commit_group.sync.aligned() #5

attributes #0 = { nounwind "nvvm.reqntid"="128" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nounwind }
attributes #3 = { convergent nocallback nounwind }
attributes #4 = { nocallback nounwind }
attributes #5 = { convergent nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, producer: "triton", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernels.py", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
!4 = distinct !DISubprogram(name: "matmul", linkageName: "matmul", scope: !1, file: !1, line: 32, type: !5, scopeLine: 32, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!5 = !DISubroutineType(cc: DW_CC_normal, types: !6)
!6 = !{null, !7, !7, !9, !11, !12, !12}
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !8, size: 64, dwarfAddressSpace: 1)
!8 = !DIBasicType(name: "half", size: 16, encoding: DW_ATE_float)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !10, size: 64, dwarfAddressSpace: 1)
!10 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!11 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!12 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !13, size: 64, dwarfAddressSpace: 1)
!13 = !DIBasicType(name: "unknown_type", encoding: DW_ATE_signed)
!14 = !DILocation(line: 33, column: 21, scope: !4)
!15 = !DILocation(line: 33, column: 47, scope: !4)
!16 = !DILocation(line: 36, column: 37, scope: !4)
!17 = !DILocation(line: 36, column: 33, scope: !4)
!18 = !DILocation(line: 35, column: 5, scope: !4)
!19 = !DILocation(line: 36, column: 25, scope: !4)
!20 = !DILocation(line: 36, column: 74, scope: !4)
!21 = !DILocation(line: 36, column: 70, scope: !4)
!22 = !DILocation(line: 36, column: 62, scope: !4)
!23 = !DILocation(line: 36, column: 18, scope: !4)
!24 = !DILocation(line: 36, column: 75, scope: !4)
!25 = !DILocation(line: 37, column: 20, scope: !4)
!26 = !DILocation(line: 37, column: 14, scope: !4)
!27 = !DILocation(line: 37, column: 5, scope: !4)
!28 = !DILocation(line: 32, column: 1, scope: !4)
